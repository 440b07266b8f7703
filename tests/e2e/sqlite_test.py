"""A SQLite store whose disk is full, or whose files are damaged or lost."""

import resource

import pytest
from daemon import PLANE, DidNotStart, sphere


def edited(start):
    daemon = start(PLANE)
    daemon.client("edit").call("edit", brushes=[sphere("add", (0, 0, 0), 9)])
    return daemon


def test_a_full_disk_refuses_the_edit_and_reads_go_on(start):
    daemon = edited(start)
    editor = daemon.client("edit")
    before = editor.etags()
    room = (daemon.data / "world.sqlite-wal").stat().st_size + 5000
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (room, -1))
    dig = dict(brushes=[sphere("subtract", (0, 0, 0), 20)], id="dig")
    assert editor.refusal("edit", **dig).code == "unavailable"
    assert editor.etags() == before and editor.call("hello")["revision"] == 1
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
    assert editor.call("edit", **dig)["revision"] == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda daemon: daemon.tamper("UPDATE bricks SET x = x + 5"),
        lambda daemon: daemon.tamper("DELETE FROM head"),
        lambda daemon: (daemon.data / "world.sqlite-wal").unlink(),
        lambda daemon: (daemon.data / "world.sqlite").unlink(),
        lambda daemon: (daemon.data / "world.sqlite").write_bytes(b""),
        lambda daemon: [path.write_bytes(b"x" * 9000) for path in daemon.data.glob("world.*")],
    ],
)
def test_a_damaged_store_does_not_start(start, damage):
    daemon = edited(start)
    daemon.kill()
    damage(daemon)
    with pytest.raises(DidNotStart, match="damaged"):
        start(PLANE)


def test_check_finds_a_store_that_has_lost_its_edits(start):
    daemon = start(PLANE)
    daemon.client("edit").call("edit", brushes=[sphere("add", (0, 0, 0), 3)])
    daemon.stop()
    (daemon.data / "world.sqlite").unlink()
    done = daemon.run_terraind("--check")
    assert done.returncode == 1 and "revision 1 was saved" in done.stderr
