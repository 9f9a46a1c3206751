"""No command opens a connection or stores a device ID.

They run in a network namespace without any route, where the kernel counts each attempt to connect.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sedtool.execution.jobs import MANY_ITEMS
from tests.cli.commands import CALLS, write_inputs

ISOLATED = ["unshare", "--map-root-user", "--net"]
PYTHON = shlex.quote(sys.executable)
SECONDS_UNTIL_TELEMETRY = 12  # ONNX Runtime first tries to connect 9 s after its import.


@pytest.fixture(autouse=True)
def namespaces():
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("this system does not allow a network namespace")


def leaks(script):
    """Return how often a shell script tried to connect, and its files in the home folder."""
    home = Path("home").absolute()
    home.mkdir()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_"))}
    script = f"set -e\n{script}\ncat /proc/net/snmp > counters; cat /proc/net/snmp6 > six || true"
    done = subprocess.run(
        [*ISOLATED, "bash", "-c", script],
        env=environment | {"HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    counters = dict(
        zip(*map(str.split, Path("counters").read_text().splitlines()[:2]), strict=True)
    )
    counters |= dict(map(str.split, Path("six").read_text().splitlines()))
    files = [path.relative_to(home).as_posix() for path in home.rglob("*") if path.is_file()]
    return int(counters["OutNoRoutes"]) + int(counters.get("Ip6OutNoRoutes", 0)), files


def test_the_check_notices_a_connection_and_a_file():
    code = (
        "import socket; server = socket.create_server(('', 0)); "
        "socket.socket().connect_ex(('127.0.0.1', server.getsockname()[1]))"
    )
    attempts, files = leaks(f'{PYTHON} -c "{code}"; touch ~/deviceid')
    assert (attempts > 0, files) == (True, ["deviceid"])


def test_no_command_connects_or_stores_a_device_id():
    write_inputs()
    Path("many").mkdir()
    for number in range(MANY_ITEMS):  # Enough for worker processes.
        os.link("sounds/tone/a.wav", f"many/{number}.wav")
    calls = {
        name: f"{PYTHON} -m sedtool {name} {arguments} -o {name}-{output}"
        for name, (arguments, output, _) in CALLS.items()
    }
    lines = [
        f"(cat live.raw; sleep {SECONDS_UNTIL_TELEMETRY + 3}) | {calls.pop('listen')} &",
        *calls.values(),
        f"{PYTHON} -c \"import sedtool; sedtool.predict('many', models='model.h5', jobs=2)\"",
        "wait $!",
    ]
    attempts, files = leaks("\n".join(lines))
    assert attempts == 0
    expected = ("sedtool/", "matplotlib/", "fontconfig/", ".keras/")
    assert [file for file in files if not any(folder in file for folder in expected)] == []
