"""The report in real Chromium, offline."""

import shutil

import numpy as np
import pytest

import sedtool
from tests.reporting.scene import ODD, PITCH

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")

# Notes the samples that are sent to the loudspeaker, and whether they have played to their end.
LISTENER = """
window.heard = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, from, seconds) {
  const rate = this.buffer.sampleRate;
  const part = this.buffer.getChannelData(0).slice(from * rate, (from + seconds) * rate);
  const entry = { rate, samples: Array.from(part), ended: false };
  this.addEventListener("ended", () => (entry.ended = true));
  heard.push(entry);
  start.call(this, when, from, seconds);
};
"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def report(scene, tmp_path_factory):
    output = tmp_path_factory.mktemp("report") / "report.html"
    return sedtool.report(scene.probabilities, output=output, title="</title><i>Owls")


@pytest.fixture
def page(browser, report):
    page, trouble = browser.new_page(offline=True), []
    page.add_init_script(LISTENER)
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda what: trouble.append(str(what)))
    page.on("request", lambda r: r.url.startswith(("data:", report.as_uri())) or trouble.append(r))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert trouble == []


def hear(page, control):
    """Click, wait until the sound has ended, and return its seconds, pitch and quietest 20 ms."""
    control.click()
    while not page.evaluate("heard.at(-1)?.ended"):
        assert page.evaluate("performance.now()") < 120_000
        page.wait_for_timeout(100)
    played = page.evaluate("heard.pop()")
    samples, rate = np.array(played["samples"]), played["rate"]
    pitch = np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)
    cells = np.array_split(samples, len(samples) * 50 // rate)
    return len(samples) / rate, pitch, min(cell.std() for cell in cells)


def test_clicking_an_event_plays_exactly_that_event(page):
    seconds, pitch, quietest = hear(page, page.locator('.event[title^="dog, missed"]'))
    assert (seconds, pitch) == pytest.approx((0.5, PITCH["dog"]), rel=0.01)
    assert quietest > 0.35  # of 0.49: not even the first or last 20 ms lie outside the beep
    assert page.locator(".playing").count() == 0


def test_the_worst_mistakes_come_first_and_play(page):
    alarms, misses = (page.locator(f"section.{kind} .highlights b") for kind in ("false", "missed"))
    assert alarms.all_inner_texts() == ["owl", "dog"]
    assert misses.all_inner_texts() == ["owl", "dog"]
    assert hear(page, misses.first)[:2] == pytest.approx((2, PITCH["owl"]), rel=0.01)


def test_escape_stops_the_sound(page):
    page.locator(".card .play").first.click()
    page.locator(".playhead").first.wait_for(state="visible")
    page.keyboard.press("Escape")
    assert page.locator(".playing, .playhead:visible").count() == 0


def test_buttons_lie_on_their_bars(page):
    colours = page.evaluate("""() => [...document.querySelectorAll(".event")].map((button) => {
      const reading = { willReadFrequently: true };
      const picture = button.parentNode.querySelector("img");
      const [all, own] = [picture.getBoundingClientRect(), button.getBoundingClientRect()];
      const pen = new OffscreenCanvas(all.width, all.height).getContext("2d", reading);
      pen.drawImage(picture, 0, 0, all.width, all.height);
      const y = own.y + own.height / 2 - all.y;
      const at = (x) => [...pen.getImageData(x - all.x, y, 1, 1).data].slice(0, 3);
      const expected = getComputedStyle(button).getPropertyValue("--colour");
      return [expected, at(own.left + 4), at(own.right - 4), at(own.left - 4), at(own.right + 4)];
    })""")
    assert len(colours) == 8
    for expected, *found in colours:
        distance = np.abs(np.array(found) - list(bytes.fromhex(expected[1:]))).max(axis=1)
        assert (distance < 30).tolist() == [True, True, False, False]


def test_names_stay_text_and_every_picture_shows(page):
    assert page.title() == page.locator("h1").inner_text() == "</title><i>Owls"
    assert ODD in page.locator(".card .name").all_inner_texts()
    assert "b <b>&.wav" in page.locator(".card h3 span").all_inner_texts()
    assert (
        page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 4
    )
