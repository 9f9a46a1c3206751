"""A small archive of tones with detections, and a review of it from the command."""

import csv
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from sedtool.io.annotations.verdicts import read_verdicts
from tests.support import ROOT

ODD = "<img src=x onerror=alert(1)>"
OWLS, BATS = "north/20260412_053000.wav", "<b>south/20260412_053000.wav"


def write_archive(*, owls=14):
    """Owls of 3 kHz from second 1 on, with falling scores, then an odd class and a 45 kHz bat."""
    events = [(OWLS, 1 + i, 1.2 + i, "owl", 3000, 0.99 - i / 100) for i in range(owls)]
    events += [(OWLS, 0.2, 0.4, ODD, 1000, 0.5), (BATS, 0.5, 0.52, "pipistrelle", 45000, 0.5)]
    for name, rate, seconds in ((OWLS, 16000, owls + 2), (BATS, 192000, 1)):
        time = np.arange(rate * seconds) / rate
        samples = np.random.default_rng(0).normal(0, 0.002, len(time))
        for _, onset, offset, _, hertz, _ in (event for event in events if event[0] == name):
            samples += 0.1 * np.sin(2 * np.pi * hertz * time) * (time >= onset) * (time < offset)
        Path("archive", name).parent.mkdir(parents=True)
        soundfile.write(Path("archive", name), samples, rate)
    with Path("events.tsv").open("w", newline="") as file:
        header = ["filename", "onset", "offset", "event_label", "score"]
        csv.writer(file, delimiter="\t").writerows([header, *((*e[:4], e[5]) for e in events)])


@contextmanager
def reviewing(*arguments):
    """Yield the running command, and the address that it printed."""
    command = [sys.executable, "-m", "sedtool", "review", *map(str, arguments), "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, **pipes) as process:
        try:
            said = ""
            while not (address := re.search(r"http://\S+", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            yield process, address[0]
        finally:
            process.kill()


def saved():
    return [(v.event_label, v.onset, v.status) for v in read_verdicts("verdicts.tsv")]
