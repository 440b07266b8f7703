"""A primary with a synchronous standby: what is acknowledged or shown outlives a failover."""

import contextlib
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from daemon import PLANE, SEED, eventually, free_port
from digging import dig, health, keep_digging, retry_edit, whole_log
from fleet import PASSWORD, Postgres, Standby, shared

SETTINGS = ["synchronous_standby_names=*", "fsync=off", "client_min_messages=error"]
WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


class Pair:
    """Two servers that take turns on two ports, both of which a daemon is given."""

    def __init__(self, stack):
        self.stack, ports = stack, [free_port(), free_port()]
        self.primary = stack.enter_context(Postgres(*SETTINGS, port=ports[0]))
        self.standby = stack.enter_context(Standby(self.primary, *SETTINGS, port=ports[1]))
        hosts = f"host=127.0.0.1,127.0.0.1 port={ports[0]},{ports[1]}"
        self.address = f"{hosts} dbname=postgres user=terrain password={PASSWORD}"

    def cut_wait_short(self, how):
        """Each way leaves a commit readable on the primary, and not on the standby."""
        eventually(lambda: self.primary.sql(f"SELECT 1 {WAITING}"))
        if how == "restart":
            self.primary.crash()
            self.primary.start()
        else:
            self.primary.sql(f"SELECT pg_{how}_backend(pid) {WAITING}")

    def fail_over(self):
        self.primary.crash()
        self.standby.relay.cut()
        self.standby.promote()
        port, self.primary = self.primary.port, self.standby
        self.standby = self.stack.enter_context(Standby(self.primary, *SETTINGS, port=port))


@pytest.fixture
def pair():
    with contextlib.ExitStack() as stack:
        yield Pair(stack)


@pytest.fixture
def join(pair, start, tmp_path):
    return lambda name: start(shared(PLANE, pair.address, tmp_path), name=name)


def test_with_the_standby_stopped_no_daemon_acknowledges_an_edit_or_shows_it(pair, join):
    daemons = [join("a"), join("b")]
    editors = [each.client("edit") for each in daemons]
    editors[0].call("edit", **dig(0, id="safe"))
    pair.standby.crash()
    assert editors[0].refusal("edit", **dig(90, id="doubtful")).code == "in_doubt"
    eventually(lambda: pair.primary.sql("SELECT revision FROM terraind.heads") == [(2,)])

    late = join("late")
    everyone = [*editors, late.client("edit")]
    with ThreadPoolExecutor() as pool:
        for _ in range(2):
            retries = pool.map(lambda e: e.refusal("edit", **dig(90, id="doubtful")), everyone)
            assert [each.code for each in retries] == ["in_doubt"] * 3
    for daemon, editor in zip(daemons, editors):
        assert editor.call("hello")["revision"] == 1 and editor.ground(90, 0) == 0.5
        assert len(whole_log(editor)) == 1 and health(daemon) == 503
    # Sessions that were given up are ended, and do not pile up on the primary.
    assert len(pair.primary.sql(f"SELECT 1 {WAITING}")) <= 3

    pair.standby.start()
    assert [retry_edit(each, **dig(90, id="doubtful"))["revision"] for each in everyone] == [2] * 3
    pair.fail_over()
    assert retry_edit(editors[1], **dig(180, id="after"))["revision"] == 3


def test_a_commit_whose_wait_is_cancelled_is_in_doubt(pair, join):
    editor = join("a").client("edit")
    pair.standby.relay.hang()
    request = editor.send("edit", **dig(0))
    pair.cut_wait_short("cancel")
    with pytest.raises(Exception, match="in_doubt"):
        editor.result(request)
    pair.fail_over()
    assert retry_edit(editor, **dig(90, id="next"))["revision"] == 1


def test_daemons_follow_each_other_without_commits_of_their_own(pair, join):
    editor, reader = join("a").client("edit"), join("b").client()
    version = "SELECT xmin::text FROM terraind.worlds"
    proofs = 0
    for revision in range(1, 21):
        before = pair.primary.sql(version)
        editor.call("edit", **dig(9 * revision))
        assert reader.ground(9 * revision, 0, min_revision=revision) < -3
        proofs += pair.primary.sql(version) != before
    assert proofs < 10  # an announcement may be late on a busy machine


def test_failovers_lose_no_acknowledged_edit_and_need_no_restart(pair, join):
    rng, daemons = random.Random(SEED), [join("a"), join("b")]
    token, is_over, acknowledged = daemons[0].token("edit"), threading.Event(), [{}, {}, {}, {}]

    def let_each_dig():
        counts = [len(each) + rng.randint(1, 4) for each in acknowledged]
        eventually(lambda: all(len(each) >= n for each, n in zip(acknowledged, counts)))

    with ThreadPoolExecutor() as pool:
        diggers = [
            pool.submit(keep_digging, daemons[number % 2].port, token, number, each, is_over)
            for number, each in enumerate(acknowledged)
        ]
        try:
            for how in rng.sample(["cancel", "terminate", "restart"], 3):
                let_each_dig()
                pair.standby.relay.hang()
                pair.cut_wait_short(how)
                time.sleep(rng.uniform(0.7, 1.5))  # the diggers send their edits again
                pair.fail_over()
            let_each_dig()
        finally:
            is_over.set()
        for digger in diggers:
            digger.result()

    last = pair.primary.sql("SELECT revision FROM terraind.heads")[0][0]
    editors = [each.client("edit") for each in daemons]
    assert editors[0].etags(min_revision=last) == editors[1].etags(min_revision=last)
    stored = {entry["id"]: entry["revision"] for entry in whole_log(editors[0])}
    assert stored == {key: got["revision"] for each in acknowledged for key, got in each.items()}
    assert not any("history" in each.log.read_text() for each in daemons)
