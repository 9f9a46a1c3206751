"""The review's server: whom it answers, what it shows, and where its verdicts lead."""

import base64
import io
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest
import requests
import soundfile
from matplotlib.image import imread

import sedtool
from sedtool import InputError, UsageError
from sedtool.io.annotations.verdicts import read_verdicts
from sedtool.io.store.features import FeaturesFile
from tests.cli.commands import write_inputs
from tests.reviewing.archive import BATS, OWLS, reviewing, saved, write_archive

OWL, BAT = 0, 15  # numbers of candidates
YES = [{"number": OWL, "status": "present"}]


@pytest.fixture(autouse=True)
def archive():
    write_archive()


def ask(url, answers=None, **headers):
    """A GET, or with `answers` a POST as the page sends it."""
    with requests.Session() as client:
        client.trust_env = False  # No proxy.
        if answers is None:
            return client.get(url, headers=headers)
        headers = {"Origin": "/".join(url.split("/")[:3])} | headers
        return client.post(url, json=answers, headers=headers)


def offered(server):
    return {q["label"]: q["numbers"] for q in ask(server.url + "overview").json()["queues"]}


def test_nothing_is_served_or_saved_without_the_token(serve):
    server = serve()
    root = f"http://127.0.0.1:{server.port}/"
    for start in (root, root + "wrong/", root + "é/", server.url[:-2] + "/"):
        for path in ("", "review.js", "overview", "candidates/0", "sounds/0"):
            refusal = ask(start + path)
            assert refusal.status_code == 403
            assert server.url.split("/")[3] not in refusal.text
        assert ask(start + "verdicts", YES).status_code == 403
    assert saved() == []
    once = server.single_use_url()
    assert (ask(once).url, ask(once).status_code) == (server.url, 403)


def test_only_the_page_itself_may_ask_also_through_a_forwarded_port(serve):
    url = serve().url
    for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test:80"):
        assert ask(url, Host=host).status_code == 403
        assert ask(url + "verdicts", YES, Host=host, Origin=f"http://{host}").status_code == 403
    for origin in ("http://other.test", "http://127.0.0.1:1", "null", None):
        assert ask(url + "verdicts", YES, Origin=origin).status_code == 403
    assert ask(url + "overview", Origin="http://other.test").status_code == 403
    assert saved() == []
    assert ask(url + "verdicts", YES, Host="localhost:9", Origin="http://localhost:9").ok
    assert saved() == [("owl", 1, "present")]
    assert ask(url).headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_only_candidates_are_served_and_a_bad_request_saves_nothing(serve):
    url = serve(count=1).url
    for path in ("candidates/1", "sounds/1", "events.tsv", "..%2fserver.py", f"archive/{OWLS}"):
        assert ask(url + path).status_code == 404
    for path in ("candidates/0?zoom=-20", "sounds/0?slowed=0"):
        assert ask(url + path).status_code == 400
    for bad in ({"number": 1, "status": "absent"}, {"number": BAT, "status": "maybe"}, 3):
        assert ask(url + "verdicts", [*YES, bad]).status_code == 400
    assert saved() == []


@pytest.mark.parametrize(
    ("number", "hertz", "site", "clock"),
    [(OWL, 3000, "north", "05:30:01"), (BAT, 45000, "<b>south", "05:30:00")],
)
def test_the_picture_has_the_tone_where_its_axes_say(serve, number, hertz, site, clock):
    view = ask(f"{serve().url}candidates/{number}").json()
    assert (view["site"], view["clock"]) == (site, f"Sun 2026-04-12 {clock}")
    picture = view["picture"]
    pixels = imread(io.BytesIO(base64.b64decode(picture["image"].split(",")[1])), "jpeg")
    bright = pixels[::-1, :, 1] > 200
    times = np.linspace(picture["start"], picture["stop"], bright.shape[1])
    near = abs(times - view["onset"]) < 0.4
    rows, columns = np.nonzero(bright & near)
    middle = np.interp(rows.mean() + 0.5, [0, len(bright)], [picture["low"], picture["high"]])
    assert middle == pytest.approx(hertz, rel=0.01)
    edges = [times[columns.min()], times[columns.max()]]
    assert edges == pytest.approx([view["onset"], view["offset"]], abs=0.008)
    assert hertz / 3 < picture["low"] < picture["high"] < hertz * 2
    assert picture["peak"] == pytest.approx(-20, abs=1)  # The tone's amplitude is 0.1.


def test_ultrasound_is_slowed_down_into_hearing(serve):
    url = serve().url
    assert [ask(f"{url}candidates/{n}").json()["slowed"] for n in (OWL, BAT)] == [1, 10]
    samples, rate = soundfile.read(io.BytesIO(ask(f"{url}sounds/{BAT}?slowed=10").content))
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(4500, abs=5)
    assert np.ptp(np.flatnonzero(samples > 0.4)) / rate == pytest.approx(0.2, abs=0.005)


def test_verdicts_follow_the_audio_whatever_the_input_calls_it(serve):
    for site, name in (("north", OWLS), ("<b>south", BATS)):  # The two files have one name.
        Path("site.tsv").write_text(f"filename,onset,offset,label\n{Path(name).name},0,0.5,x\n")
        assert ask(serve("site.tsv", audio=f"archive/{site}").url + "verdicts", YES).ok
    names = [verdict.filename for verdict in read_verdicts("verdicts.tsv")]
    assert names == [f"archive/{OWLS}", f"archive/{BATS}"]
    ask(serve().url + "verdicts", YES)
    Path("link").symlink_to("archive")
    assert OWL not in offered(serve(audio="link"))["owl"]
    Path("archive").rename("moved")
    assert OWL not in offered(serve(audio="moved"))["owl"]


def test_verdicts_on_probabilities_are_labels_for_extract(serve):
    write_inputs()
    server = serve("probabilities.h5", audio="tones", count=1, threshold=0.1)
    [number, *_] = next(iter(offered(server).values()))
    assert ask(server.url + "verdicts", [{"number": number, "status": "present"}]).ok
    [verdict] = read_verdicts("verdicts.tsv")
    features = FeaturesFile(sedtool.extract("tones", labels="verdicts.tsv", bands=16))
    [(name, event)] = features.dataset.events
    assert (Path(name).stem, event.onset) == (Path(verdict.filename).stem, verdict.onset)


def test_missing_or_wrong_audio_is_named(serve, caplog):
    with pytest.raises(InputError, match="audio was not found"):
        serve(audio=None)
    shutil.move(Path("archive", BATS), Path("archive", OWLS))
    server = serve(label_options=sedtool.LabelOptions(only=["OWL", "pipistrelle"]))
    assert list(offered(server)) == ["owl"]
    assert "without audio are left out" in caplog.text
    assert "ends before 2 s" in ask(server.url + "candidates/1").json()["fault"]


def test_bad_options_are_refused_before_anything_is_served(serve):
    before = Path("events.tsv").read_bytes()
    for options, message in [
        ({"output": "events.tsv"}, "also an input"),
        ({"output": f"archive/{OWLS}"}, "not a verdict file"),
        ({"output": "archive"}, "is a folder"),
        ({"output": "verdicts.xlsx"}, "tabs"),
        ({"order": "randon"}, "did you mean 'random'"),
        ({"time_pattern": "%Y"}, "--time-pattern"),
        ({"port": serve().port}, "already in use"),
    ]:
        with pytest.raises(UsageError, match=message):
            serve(**options)
    assert Path("events.tsv").read_bytes() == before


def test_the_command_listens_on_loopback_survives_a_kill_and_prints_its_file():
    with reviewing("events.tsv", "--audio", "archive") as (process, url):
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        assert ask(url + "verdicts", YES).ok
    assert saved() == [("owl", 1, "present")]
    with reviewing("events.tsv", "--audio", "archive") as (process, url):
        assert ask(f"{url}candidates/{OWL}").status_code == 404
        assert ask(url + "finish", {}).json()["totals"] == {"present": 1}
        assert (process.communicate()[0], process.returncode) == ("verdicts.tsv\n", 0)


def test_a_long_event_and_a_point_have_pictures_of_bounded_length(serve):
    soundfile.write("long.wav", np.zeros(200 * 2000), 2000)
    Path("long.tsv").write_text("filename,onset,offset,label\nlong.wav,1,199,a\nlong.wav,0,0,b\n")
    url = serve("long.tsv", audio=None, output="new/folder/verdicts.tsv", order="random").url
    for number, seconds in ((0, 120), (1, 0.4)):
        picture = ask(f"{url}candidates/{number}").json()["picture"]
        assert picture["stop"] - picture["start"] == pytest.approx(seconds, rel=0.01)
        sound = soundfile.info(io.BytesIO(ask(f"{url}sounds/{number}").content))
        assert sound.duration == pytest.approx(seconds, rel=0.01)
