import subprocess
import sys

import pytest

TWO_LOOPS = """
import time
from spotcrawl.streams.process import lifecycle

lifecycle.STUCK_SECONDS, lifecycle._BEAT_SECONDS = 1.0, 0.05
host = lifecycle.Lifecycle()
guest = host.guest()
while host.running():
    {guest_step}
    time.sleep(0.01)
"""


def run(guest_step):
    program = TWO_LOOPS.format(guest_step=guest_step)
    return subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)


@pytest.mark.slow
def test_a_process_whose_guest_is_stuck_exits():
    ended = run("pass")
    assert ended.returncode == 1
    assert b"Timeout" in ended.stderr


def test_a_stop_reaches_the_guest():
    ended = run("host.stopping.set(); print(guest.running())")
    assert (ended.returncode, ended.stdout) == (0, b"False\n")
