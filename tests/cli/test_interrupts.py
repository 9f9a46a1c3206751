"""Ctrl-C and SIGTERM end the process, whatever it is doing. `benchmarks/signals.py` tries more."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

START = """
import signal, threading, time
from sedtool.cli import interrupts
from sedtool.execution.jobs import run_jobs
from sedtool.io.writer.outputs import OutputFile

interrupts.GRACE_SECONDS = {grace}
interrupts.exit_on_signals()
"""
# A worker that never finishes, in code that swallows every exception.
STUBBORN = """
def job(_):
    print(flush=True)
    threading.Event().wait()

with OutputFile("a.tsv", "labels", inputs=[]).text():
    while True:
        try:
            run_jobs(job, [1])
        except BaseException:
            pass
"""
# The signal goes to another thread, so the main one sleeps on as it would in a library's call.
DEAF = """
threading.Thread(target=threading.Event().wait).start()
signal.pthread_sigmask(signal.SIG_BLOCK, interrupts.SIGNALS)
print(flush=True)
time.sleep(600)
"""


def status_after(number, script, grace):
    command = [sys.executable, "-c", START.format(grace=grace) + script]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(number)
            return process.wait(timeout=30)
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_for_no_worker_and_leaves_no_draft(number):
    assert status_after(number, STUBBORN, grace=600) == -number
    assert list(Path().iterdir()) == []


def test_a_signal_ends_a_process_whose_main_thread_is_stuck():
    assert status_after(signal.SIGTERM, DEAF, grace=0.1) in (143, -signal.SIGTERM)
