"""Times `review` in Chromium, on 100,000 detections in 1,000 recordings of an hour each.

Run it with `python -m tests.benchmarks.review`. The recordings are links to one WAV file and to one
FLAC file, which the system has cached, so a slow disk's seeks are not in the figures.
"""

import os
import time

import numpy as np
import psutil
import soundfile
from playwright.sync_api import sync_playwright

import sedtool
from sedtool.reviewing.session import ReviewSession
from sedtool.reviewing.store import VerdictFile
from tests.benchmarks.harness import WORK, print_table
from tests.reporting.test_browser import CHROMIUM
from tests.reviewing.archive import reviewing

FOLDER = WORK / "review"
RECORDINGS, DETECTIONS, CLASSES, RATE = 1000, 100_000, 10, 48000
EARLIER_VERDICTS, PRESSES, SECONDS_TO_DECIDE = 5000, 25, 0.4

# The milliseconds from a key to the first frame that has the next picture.
TIME_A_KEY = """() => new Promise((done) => {
  const started = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => done(performance.now() - started));
  }).observe(document.getElementById("plot"), { childList: true });
  document.dispatchEvent(new KeyboardEvent("keydown", { key: "y" }));
})"""


def write_archive(suffix):
    """The table of detections, with the archive beside it."""
    folder, rng = FOLDER / suffix, np.random.default_rng(0)
    table, hour = folder / "events.tsv", folder / f"hour.{suffix}"
    if table.exists():
        return table
    names = [f"site{i % 20}/2026{1 + i // 280:02}{1 + i // 20 % 14:02}_{i % 24:02}0000.{suffix}"
             for i in range(RECORDINGS)]  # fmt: skip
    folder.mkdir(parents=True, exist_ok=True)
    minute = rng.integers(-200, 200, 60 * RATE, dtype=np.int16)
    with soundfile.SoundFile(hour, "w", RATE, 1) as file:
        for _ in range(60):
            file.write(minute)
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        os.link(hour, folder / name)
    onset = rng.uniform(0, 3590, DETECTIONS).round(2)
    events = sedtool.EventTable(
        recordings=tuple(names),
        classes=tuple(f"class{i}" for i in range(CLASSES)),
        recording=np.sort(rng.integers(RECORDINGS, size=DETECTIONS)),
        label=rng.integers(CLASSES, size=DETECTIONS),
        onset=onset,
        offset=(onset + rng.uniform(0.2, 2, DETECTIONS)).round(2),
        score=rng.uniform(0.5, 1, DETECTIONS).round(4),
    )
    sedtool.save_events(events, table)
    return table


def measure(browser, suffix, earlier):
    table = write_archive(suffix)
    verdicts = table.with_name("verdicts.tsv")
    verdicts.unlink(missing_ok=True)
    if earlier:
        events = sedtool.read_events(table)
        session = ReviewSession(events, VerdictFile(verdicts), count=earlier // CLASSES)
        with session.file.batch():
            for each in session.pending():
                session.judge(each.number, "present")

    started = time.perf_counter()
    with reviewing(table, "-o", verdicts, "--order", "random") as (process, url):
        server = psutil.Process(process.pid)
        startup, startup_cpu = time.perf_counter() - started, sum(server.cpu_times()[:2])
        page = browser.new_page()
        page.goto(url)
        page.wait_for_selector("#plot img")
        page.keyboard.press("Escape")  # A real key, after which sounds may play.

        def times(pause):
            delays = []
            for _ in range(PRESSES):
                page.wait_for_timeout(1000 * pause)
                delays.append(page.evaluate(TIME_A_KEY))
            return "{:.0f} / {:.0f}".format(*np.percentile(delays, [50, 95]))

        page.wait_for_timeout(1000)
        before = sum(server.cpu_times()[:2])
        paced = times(SECONDS_TO_DECIDE)
        cpu = 1000 * (sum(server.cpu_times()[:2]) - before) / PRESSES
        unpaced, megabytes = times(0), server.memory_info().rss / 2**20
        page.close()
    start = f"{startup:.1f} ({startup_cpu:.1f})"
    return suffix, earlier, start, paced, unpaced, f"{cpu:.0f}", f"{megabytes:.0f}"


def main():
    header = ["Audio", "Earlier verdicts", "Start-up, s (CPU)", "Next, ms (median / 95%)"]
    header += ["With no pause", "Server CPU a candidate, ms", "MB"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        cases = [("wav", 0), ("flac", EARLIER_VERDICTS)]
        print_table(header, (measure(browser, *case) for case in cases))


if __name__ == "__main__":
    main()
