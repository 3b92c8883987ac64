import subprocess
import sys

import pytest

# The callback runs on the client's own thread, and drops the last reference to it.
DROPPED_ON_ITS_OWN_THREAD = """
import gc, psutil, time
from spotcrawl.streams.kafka.cluster import Cluster

threads = psutil.Process().num_threads()
held = [Cluster("127.0.0.1:1").admin_for_changes()]
answer = held[0].describe_cluster(request_timeout=1)
answer.add_done_callback(lambda _: (held.clear(), gc.collect()))
while held or psutil.Process().num_threads() > threads:
    time.sleep(0.05)
"""


@pytest.mark.slow
def test_an_admin_client_can_be_dropped_on_any_thread():
    ended = subprocess.run([sys.executable, "-c", DROPPED_ON_ITS_OWN_THREAD], timeout=60)
    assert ended.returncode == 0
