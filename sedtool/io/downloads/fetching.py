"""Fetch one large file over HTTP, from a server that may be busy or drop the connection."""

import hashlib
import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from sedtool.core.errors import InputError
from sedtool.core.version import VERSION

log = logging.getLogger(__name__)

# Takes a title and a number of steps, and yields a function to call after each step.
ProgressMeter = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

# Zenodo is reported to refuse the default agent of `requests`. Ranges count uncompressed bytes.
HEADERS = {"User-Agent": f"sedtool/{VERSION}", "Accept-Encoding": "identity"}
# Seconds to wait after each failure in a row that brought no new bytes.
PAUSES = (1, 2, 5, 15, 60)
LONGEST_PAUSE, TIMEOUT = 900, 60
BUSY = (408, 429, 500, 502, 503, 504)
CHUNK = 2**16


def has_checksum(path: Path, md5: str) -> bool:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
    return digest.hexdigest() == md5


def fetch(url: str, md5: str, target: Path, *, progress: ProgressMeter, remedy: str) -> None:
    """Save `url` as `target`. What has arrived is kept in `TARGET.part`, also for a later run."""
    part = target.with_name(f"{target.name}.part")
    part.touch()
    inherited = part.stat().st_size
    log.info("%s %s", "resuming" if inherited else "fetching", url)
    _complete(url, part, progress, remedy)
    if has_checksum(part, md5):
        part.replace(target)
        return
    part.unlink()
    if not inherited:
        raise InputError(f"{url}: does not have the published checksum; {remedy}")
    fetch(url, md5, target, progress=progress, remedy=remedy)  # The earlier bytes may be at fault.


def _complete(url: str, part: Path, progress: ProgressMeter, remedy: str) -> None:
    """Try again as long as the file grows, and a few times more."""
    pauses, furthest = iter(PAUSES), part.stat().st_size
    while True:
        try:
            return _append(url, part, progress)
        except requests.RequestException as error:
            response = error.response
            fact = type(error).__name__ if response is None else response.status_code
            if part.stat().st_size > furthest:
                pauses, furthest = iter(PAUSES), part.stat().st_size
            pause = next(pauses, None)
            asked = 0 if response is None else _retry_after(response)
            if pause is None or asked > LONGEST_PAUSE or not _may_pass(error):
                wait = f" for another {asked:.0f} s" if asked else ""
                raise InputError(f"{url}: cannot be fetched ({fact}){wait}; {remedy}") from error
            log.info("%s: failed (%s); trying again in %.0f s", url, fact, max(pause, asked))
            time.sleep(max(pause, asked))


def _append(url: str, part: Path, progress: ProgressMeter) -> None:
    held = part.stat().st_size
    headers = HEADERS | ({"Range": f"bytes={held}-"} if held else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if held and response.status_code == 416:  # There is nothing after the bytes that we have.
            return
        response.raise_for_status()
        length = response.headers.get("Content-Length", "")
        chunks = -(-int(length) // CHUNK) if length.isdecimal() else 0
        # A server that knows no ranges sends the whole file again.
        mode = "ab" if response.status_code == 206 else "wb"
        with part.open(mode) as file, progress(part.stem, chunks) as advance:
            for chunk in response.iter_content(CHUNK):
                file.write(chunk)
                if chunks:
                    advance()


def _may_pass(error: requests.RequestException) -> bool:
    """Whether another attempt could succeed."""
    if error.response is not None:
        return error.response.status_code in BUSY
    errors = requests.exceptions
    passing = (errors.ConnectionError, errors.Timeout, errors.ChunkedEncodingError)
    return isinstance(error, passing)


def _retry_after(response: requests.Response) -> float:
    """The seconds that the server asks us to wait, which it may also give as a date."""
    with suppress(KeyError, InvalidHeader):
        return Retry().parse_retry_after(response.headers["Retry-After"])
    return 0
