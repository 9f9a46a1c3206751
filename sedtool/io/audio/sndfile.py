"""Decode with libsndfile, after checking for the faults that it would pass over."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from sedtool.io.audio import mp3, recorders, riff
from sedtool.io.audio.damage import Diagnosis, logged_fault, ogg_fault, read_at
from sedtool.io.audio.flac import diagnose_flac
from sedtool.io.audio.spliced import SplicedFile, repaired
from sedtool.io.audio.stream import SAMPLES_PER_BLOCK, AudioInfo, AudioStream, Undecodable


class _SoundFile(soundfile.SoundFile):
    def seekable(self) -> bool:
        """False, or soundfile seeks after every read, which is slow, and inexact in Opus."""
        return False


@contextmanager
def open_sndfile(path: Path, file: BinaryIO, *, to_the_end: bool) -> Iterator[AudioStream]:
    """A stream that is read `to_the_end` cannot seek, and trusts no length that is in doubt."""
    status, magic = os.fstat(file.fileno()), read_at(file, 0, 4)
    size, diagnosis, chunks, untagged_mp3 = status.st_size, Diagnosis(), riff.WavChunks(), None
    if magic in riff.MAGIC:
        chunks = riff.read_chunks(file, size)
        diagnosis = chunks.diagnosis
    elif magic == b"fLaC":
        diagnosis = diagnose_flac(file, size, to_the_end=to_the_end)
    elif magic == b"OggS":
        diagnosis = Diagnosis(ogg_fault(file, size))
    else:
        start = mp3.first_frame(file, mp3.after_id3(file), search=path.suffix.lower() == ".mp3")
        if start is not None:
            diagnosis = mp3.diagnose_mp3(file, size, start)
            untagged_mp3 = None if mp3.tagged_size(file, start) else start

    with ExitStack() as stack:
        # By descriptor, any file name works, and decoding does not hold the interpreter's lock.
        source: Any = file.fileno()
        file.seek(0)
        if to_the_end and untagged_mp3 is not None:
            source = stack.enter_context(_piped(file, untagged_mp3))
        elif diagnosis.patch or diagnosis.start:
            source = repaired(file, size, diagnosis)
        try:
            sound = stack.enter_context(_SoundFile(source, closefd=False))
        except soundfile.LibsndfileError as error:
            reason = (
                Undecodable(f"it {diagnosis.fault}") if diagnosis.fault else _undecodable(error)
            )
            raise reason from error
        fault = diagnosis.fault or logged_fault(sound.extra_info)
        rate = recorders.true_rate(path, chunks, sound.samplerate) if chunks.guano else None
        mono_16 = chunks.samples and (sound.subtype, sound.channels) == ("PCM_16", 1)
        if mono_16 and recorders.is_triggered(path, chunks):
            splices = recorders.expanded_samples(path, chunks.samples, status.st_mtime_ns)
            # Without a header, since the whole may be more than a WAV file can hold.
            layout = (sound.samplerate, 1, "PCM_16", "LITTLE", "RAW")
            sound = stack.enter_context(_SoundFile(SplicedFile(file, splices), "r", *layout))

        info = AudioInfo(
            rate or sound.samplerate, sound.channels, diagnosis.samples or sound.frames
        )
        if chunks.samples and sound.subtype == "PCM_24":
            yield AudioStream(
                info, partial(_pcm24_blocks, file, chunks.samples, sound), fault, True
            )
        else:
            yield AudioStream(info, partial(_blocks, sound), fault, "PCM" in sound.subtype)


@contextmanager
def _piped(file: BinaryIO, start: int) -> Iterator[int]:
    """A pipe with the file's content. Unless piped, an MP3 is read only to its guessed length."""

    def feed(descriptor: int) -> None:
        with suppress(BrokenPipeError), os.fdopen(descriptor, "wb") as pipe:
            shutil.copyfileobj(file, pipe)

    file.seek(start)
    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as thread, os.fdopen(reading, "rb", buffering=0) as pipe:
        feeding = thread.submit(feed, writing)
        yield pipe.fileno()
    feeding.result()


def _blocks(sound: soundfile.SoundFile, first: int, stop: int) -> Iterator[np.ndarray]:
    # libsndfile fills whatever is asked for beyond the end, which would dominate for short files.
    left = min(stop, sound.frames) - first
    # NumPy converts 16-bit samples several times as fast as libsndfile.
    is_16_bit = sound.subtype == "PCM_16" and sound.format != "FLAC"
    try:
        if first:
            sound.seek(first)
    except soundfile.LibsndfileError as error:
        raise _undecodable(error) from error
    while left > 0:
        shape = (min(SAMPLES_PER_BLOCK, left), sound.channels)
        block = np.empty(shape, np.int16) if is_16_bit else np.full(shape, np.nan, np.float32)
        try:
            block = sound.read(out=block)
        except soundfile.LibsndfileError as error:
            if not is_16_bit:  # The samples that were decoded have replaced their NaNs.
                yield block[~np.isnan(block[:, 0])]
            raise _undecodable(error) from error
        if not len(block):
            return
        left -= len(block)
        yield _scaled(block, 16) if is_16_bit else block


def _pcm24_blocks(
    file: BinaryIO, samples: range, sound: soundfile.SoundFile, first: int, stop: int
) -> Iterator[np.ndarray]:
    """24-bit WAV, read directly. Through libsndfile, `extract` takes a quarter longer."""
    row, stop = 3 * sound.channels, min(stop, sound.frames)
    raw = np.empty(1 + min(SAMPLES_PER_BLOCK, stop - first) * row, np.uint8)
    # A sample and the byte before it are a little-endian 32-bit number.
    words = np.ndarray(len(raw) // 3, "<i4", raw, strides=3)
    with open(file.fileno(), "rb", closefd=False) as buffered:
        buffered.seek(samples.start + first * row)
        for position in range(first, stop, SAMPLES_PER_BLOCK):
            wanted = min(SAMPLES_PER_BLOCK, stop - position) * row
            count = buffered.readinto(raw[1:][:wanted].data) // row * sound.channels
            integers = words[:count].copy()
            integers >>= 8
            yield _scaled(integers, 24).reshape(-1, sound.channels)


def _scaled(integers: np.ndarray, bits: int) -> np.ndarray:
    samples = integers.astype(np.float32)
    samples *= 2 ** (1 - bits)
    return samples


def _undecodable(error: soundfile.LibsndfileError) -> Undecodable:
    return Undecodable(error.error_string.removeprefix("Error : ").rstrip("."))
