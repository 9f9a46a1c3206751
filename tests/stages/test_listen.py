import io
import logging
import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import sedtool
from tests.tones import RATE, scene


class Microphone(io.BytesIO):
    """Gives a few bytes at a time, which need not be whole samples."""

    def read1(self, size):
        return self.read(333)


def pcm(rate=RATE, channels=1, seconds=11):
    return (scene(5, seconds=seconds, rate=rate, channels=channels)[0] * 2**15).astype("<i2")


def listened(model, samples, rate, caplog, **options):
    """The events live and from a file, the longest delay, and the bound that was stated."""
    soundfile.write("a.wav", samples, rate)
    expected = sedtool.detect(sedtool.predict("a.wav", models=model), **options)
    stream, heard, delays, channels = Microphone(samples.tobytes()), [], [], samples.shape[1]
    with caplog.at_level(logging.INFO):
        live = sedtool.listen(
            stream, models=model, rate=rate, channels=channels, name="a.wav", **options
        )
    for events in live:
        heard += events
        delays.append((stream.tell() - 333) / (2 * channels * rate) - events.offset.min())
    heard.sort(key=lambda row: (row[1].onset, row[1].label))
    bound = float(re.search(r"at most ([\d.]+) s after", caplog.text)[1])
    return heard, list(expected), max(delays), bound


@pytest.mark.parametrize(("rate", "channels"), [(RATE, 1), (44100, 2)])
@pytest.mark.parametrize("options", [{}, {"median": 0.3, "max_gap": 0.2}])
def test_the_events_are_the_files_and_come_in_time(tones, caplog, rate, channels, options):
    heard, expected, delay, bound = listened(
        tones.model, pcm(rate, channels), rate, caplog, **options
    )
    assert len(heard) >= 5
    assert heard == expected
    assert delay <= bound < 1.5


def test_the_command_prints_an_event_while_stdin_is_still_open(tones):
    command = [
        sys.executable,
        "-m",
        "sedtool",
        "listen",
        "--model",
        tones.model,
        "--rate",
        str(RATE),
        "--min-duration",
        "0.2",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(pcm(seconds=3).tobytes())
        process.stdin.flush()
        assert process.stdout.readline().startswith(b"filename\tonset")
        assert process.stdout.readline().split(b"\t")[3] == b"low"
        process.stdin.close()
        assert process.stdout.read() == b""
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("raw", "message"),
    [(b"", "is empty"), (np.zeros(9, "u1").tobytes(), "within a sample"), (b"RIFF1234", "header")],
)
def test_what_is_not_raw_samples_is_named(tones, raw, message):
    with pytest.raises(sedtool.InputError, match=message):
        list(sedtool.listen(io.BytesIO(raw), models=tones.model, rate=RATE))


def test_the_default_model_gives_the_files_events_within_its_delay_too(tones, caplog):
    model = sedtool.train(sedtool.extract(tones.corpus), fold=1, settings={"epochs": 2})
    heard, expected, delay, bound = listened(model, pcm(seconds=21), RATE, caplog)
    assert len(heard) >= 10
    assert heard == expected
    assert delay <= bound
