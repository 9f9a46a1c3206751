from threading import Thread

import pytest

import sedtool
from sedtool.reviewing.server import ReviewServer


@pytest.fixture
def serve(monkeypatch):
    """Gives a function that calls `sedtool.review`, and returns its server while that runs."""
    started, run = [], ReviewServer.run

    def in_background(server, browser):
        started.append(server)
        Thread(target=run, args=[server], daemon=True).start()

    def serve(paths="events.tsv", **options):
        sedtool.review(paths, **{"audio": "archive"} | options)
        return started[-1]

    monkeypatch.setattr(ReviewServer, "run", in_background)
    yield serve
    for server in started:
        server.stop()
