"""The review page in real Chromium."""

from pathlib import Path

import numpy as np
import pytest

from sedtool.io.annotations.verdicts import read_verdicts
from tests.reporting.test_browser import CHROMIUM, LISTENER
from tests.reviewing.archive import ODD, saved, write_archive

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, serve):
    """The page at the best owl. A script error, a breach of policy or an outside request fails."""
    write_archive()
    page, trouble, url = browser.new_page(), [], serve().url
    page.add_init_script(LISTENER)
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda what: "status of 400" in str(what) or trouble.append(str(what)))
    page.on("request", lambda r: r.url.startswith(("data:", url)) or trouble.append(r))
    page.goto(url)
    shows(page, "#label", ODD)
    page.select_option("#queue", index=1)
    shows(page, "#score", "0.99")
    yield page
    page.close()
    assert trouble == []


def shows(page, selector, text):
    page.locator(selector).filter(has_text=text).first.wait_for()


def press(page, key, selector, text):
    page.keyboard.press(key)
    shows(page, selector, text)


def test_each_key_is_on_disk_when_the_next_candidate_shows(page):
    expected = []
    for onset, (key, status) in enumerate(
        {"y": "present", "n": "absent", "u": "unsure"}.items(), 1
    ):
        press(page, key, "#score", f"{0.99 - onset / 100:.2f}")
        expected.append(("owl", onset, status))
        assert saved() == expected
    press(page, "z", "#score", "0.97")
    assert saved() == expected[:2]
    press(page, "ArrowLeft", "#badge", "No")
    press(page, "y", "#score", "0.97")
    assert saved()[1] == ("owl", 2, "present")
    press(page, "z", "#badge", "No")
    assert saved() == expected[:2]
    page.reload()
    shows(page, "#saved", "1 yes, 1 no, 0 unsure")


def test_a_dragged_edge_and_a_typed_class_are_saved(page):
    event, handle = (page.locator(s).bounding_box() for s in (".event", ".handle.offset"))
    x, y = handle["x"] + 5, handle["y"] + 100
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + event["width"] / 2, y, steps=2)
    page.mouse.up()
    page.locator("#undo:enabled").wait_for()
    page.keyboard.press("c")
    page.keyboard.type("<i>Tawny")  # Its letters are no shortcuts here.
    press(page, "Enter", "#score", "0.98")
    assert saved() == [("owl", 1, "absent"), ("<i>Tawny", 1, "present")]
    offsets = [verdict.offset for verdict in read_verdicts("verdicts.tsv")]
    assert offsets == pytest.approx([1.2, 1.3], abs=0.005)
    press(page, "ArrowLeft", "#badge", "<i>Tawny")


def test_the_rest_of_a_grid_is_judged_and_undone_at_once(page):
    press(page, "g", ".tile.current", "0.99")
    press(page, "n", ".tile.current", "0.98")
    press(page, "Shift+Y", ".tile.current", "0.87")
    assert saved() == [("owl", 1, "absent"), *(("owl", i, "present") for i in range(2, 13))]
    press(page, "z", ".tile.current", "0.98")
    assert saved() == [("owl", 1, "absent")]


def test_the_page_stays_put_when_a_verdict_cannot_be_saved(page):
    Path("verdicts.tsv").write_text("something else")
    press(page, "y", "#error", "Not saved")
    assert "0.99" in page.inner_text("#score")
    Path("verdicts.tsv").unlink()
    press(page, "y", "#score", "0.98")
    assert saved() == [("owl", 1, "present")]


def test_a_bat_is_heard_slowed_down_and_finish_ends_the_review(page):
    press(page, "a", "#autoplay", "off")
    page.select_option("#queue", index=2)
    shows(page, "#origin", "Site <b>south")
    page.evaluate("heard.length = 0")
    page.keyboard.press("Space")
    while not (played := page.evaluate("heard.at(-1)")):
        assert page.evaluate("performance.now()") < 120_000
        page.wait_for_timeout(50)
    samples, rate = np.array(played["samples"]), played["rate"]
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(4500, abs=5)
    assert len(samples) / rate == pytest.approx(0.2 + 2 * 0.15, abs=0.005)
    page.click("#finish")
    shows(page, "#done", "has ended")
