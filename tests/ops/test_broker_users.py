"""The folder's broker runs while any command uses it. See also dashboard/test_life_cycle.py."""

import signal

from spotcrawl.ops.broker.users import Users
from spotcrawl.streams.process.children import ProcessGroup


def test_only_the_last_user_is_told_so_and_the_group_ends_after_it(tmp_path):
    first, second = Users(tmp_path), Users(tmp_path)
    first.join()
    second.join()
    group = ProcessGroup(while_locked=first.alive)
    try:
        child = group.start(["sleep", "600"])
        with first.leaving() as is_last:
            assert not is_last
        with second.leaving() as is_last:
            assert is_last and child.poll() is None
        assert child.wait(120) == -signal.SIGKILL
    finally:
        group.end()
