"""Transfers from a loopback server that misbehaves as it is told to."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from sedtool import InputError
from sedtool.execution.progress import progress
from sedtool.io.downloads import fetching

CONTENT = np.random.default_rng(0).bytes(10 * fetching.CHUNK)


@pytest.fixture
def server(monkeypatch):
    """Each request takes the next of `script`: a status, "drop" or "no ranges"."""
    state = SimpleNamespace(script=[], requests=[], pauses=[], retry_after="7")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.headers)
            step = state.script.pop(0) if state.script else None
            first = 0 if step == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
            status = step if isinstance(step, int) else 206 if first else 200
            body = CONTENT[first:] if status < 400 else b""
            self.send_response(416 if first >= len(CONTENT) else status)
            self.send_header("Content-Length", str(len(body)))
            if status == 429:
                self.send_header("Retry-After", state.retry_after)
            self.end_headers()
            self.wfile.write(body[: fetching.CHUNK] if step == "drop" else body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetching, "time", SimpleNamespace(sleep=state.pauses.append))
    with HTTPServer(("127.0.0.1", 0), Handler) as http:

        def fetch(*script):
            state.script[:] = script
            url, md5 = f"http://127.0.0.1:{http.server_port}/a", hashlib.md5(CONTENT).hexdigest()
            fetching.fetch(url, md5, Path("a.zip"), progress=progress, remedy="try again")
            assert Path("a.zip").read_bytes() == CONTENT
            assert not Path("a.zip.part").exists()

        state.fetch = fetch
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        http.shutdown()


def test_we_name_ourselves_and_wait_as_long_as_a_busy_server_asks(server):
    server.fetch(429, 503)
    assert server.pauses == [7, 2]
    assert all(headers["User-Agent"].startswith("sedtool/") for headers in server.requests)


def test_a_transfer_resumes_however_often_it_breaks(server):
    server.fetch(*["drop"] * 8)
    ranges = [headers["Range"] for headers in server.requests]
    assert ranges == [None] + [f"bytes={n * fetching.CHUNK}-" for n in range(1, 9)]


def test_a_server_without_ranges_starts_the_file_again(server):
    server.fetch("drop", "no ranges")


def test_a_later_run_goes_on_where_one_gave_up(server):
    with pytest.raises(InputError, match=r"cannot be fetched \(503\); try again"):
        server.fetch("drop", *[503] * 20)
    server.fetch()
    assert server.requests[-1]["Range"] == f"bytes={fetching.CHUNK}-"


@pytest.mark.parametrize("left", [CONTENT, b"other bytes"], ids=["whole", "wrong"])
def test_whatever_an_earlier_run_left_ends_as_the_right_file(server, left):
    Path("a.zip.part").write_bytes(left)
    server.fetch()


@pytest.mark.parametrize(("status", "message"), [(403, r"\(403\);"), (429, "another 3600 s")])
def test_a_refusal_or_a_long_wait_ends_at_once(server, status, message):
    server.retry_after = "3600"
    with pytest.raises(InputError, match=message):
        server.fetch(status)
    assert (len(server.requests), server.pauses) == (1, [])
