"""Revocations in the engine: they last, reach every daemon, and move with their world."""

import contextlib
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from daemon import PLANE, DidNotStart, eventually
from digging import dig
from engine import Engine
from fleet import Postgres, Relay, Standby, shared

STANDBY_SETTINGS = ["synchronous_standby_names=*", "fsync=off"]


@pytest.fixture
def engine(store, tmp_path):
    return lambda name="world": Engine(tmp_path / name, store.configure(PLANE, name))


@pytest.fixture
def join(tmp_path):
    """Starts an engine on the world at an address. It runs until the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda name, address: stack.enter_context(
            Engine(tmp_path / name, shared(PLANE, address, tmp_path))
        )


def revoke(engine, **proposals):
    with engine as running:
        assert {name: running.revoke(name, time) for name, time in proposals.items()} == proposals


def cutoffs(engine, *subjects):
    with engine as running:
        return running.cutoffs(*subjects)


def back_up(daemon, file):
    with daemon:
        daemon.ctl("backup", file, "--data", daemon.data)
    return daemon


def test_a_cutoff_only_grows_and_outlasts_a_kill(engine):
    with engine() as first:
        assert [first.revoke("a", time) for time in (0, 500, 100, 0)] == [0, 500, 501, 501]
        assert first.revoke("é'\\", 7) == 7
        first.kill()
    assert cutoffs(engine(), "a", "é'\\", "b") == [501, 7, 0]
    assert cutoffs(engine("other"), "a") == [0]


def test_a_backup_carries_cutoffs_and_restoring_it_keeps_later_ones(start, engine, tmp_path):
    backup = tmp_path / "backup"
    revoke(engine(), a=10, b=20)
    daemon = back_up(start(PLANE), backup)
    with engine() as killed:
        assert [killed.revoke("b", 25), killed.revoke("c", 30)] == [25, 30]
        killed.kill()
    assert daemon.run_terraind("--restore", backup).returncode == 0
    assert cutoffs(engine(), "a", "b", "c") == [10, 25, 30]

    revoke(engine("other"), a=5, d=40)
    with start(PLANE, name="other") as other:
        pass
    assert other.run_terraind("--restore", backup).returncode == 0
    assert cutoffs(engine("other"), "a", "b", "c", "d") == [10, 20, 0, 40]
    revoke(engine("other"), a=11, e=50)


def test_a_damaged_cutoff_stops_the_start_until_a_restore(start, store, engine, tmp_path):
    revoke(engine(), a=10)
    daemon = back_up(start(PLANE), tmp_path / "backup")
    revoke(engine(), b=20)
    store.sql(daemon, "UPDATE revocations SET cutoff = -1 WHERE cutoff = 20")
    with pytest.raises(DidNotStart, match="damaged: a revocation"):
        start(PLANE)
    assert daemon.run_terraind("--restore", tmp_path / "backup").returncode == 0
    assert cutoffs(engine(), "a", "b") == [10, 0]


def test_a_restore_over_an_unreadable_store_warns_of_its_cutoffs(start, tmp_path):
    revoke(Engine(tmp_path / "world", PLANE), a=10)
    daemon = back_up(start(PLANE), tmp_path / "backup")
    (daemon.data / "world.sqlite").write_bytes(b"rubbish" * 1000)
    done = daemon.run_terraind("--restore", tmp_path / "backup")
    assert done.returncode == 0 and "cannot keep the revocations" in done.stderr
    assert cutoffs(Engine(tmp_path / "world", PLANE), "a") == [10]


def test_copies_between_stores_carry_cutoffs(start, postgres, tmp_path):
    folder = tmp_path / "world"
    in_postgres = shared(PLANE, postgres.address(postgres.new_database()), tmp_path)
    with start(PLANE) as daemon:
        daemon.client("edit").call("edit", **dig(0))
    daemon.tamper(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 2500)"
        " INSERT INTO revocations SELECT i, CAST('p' || i AS BLOB), i FROM n"
    )
    subjects, times = [f"p{i}" for i in range(1, 2501)], list(range(1, 2501))

    daemon.config.write_text(in_postgres)
    assert daemon.run_terraind("--copy-to", "postgres").returncode == 0
    assert cutoffs(Engine(folder, in_postgres), *subjects) == times
    revoke(Engine(folder, in_postgres), late=9)
    shutil.rmtree(daemon.data)
    assert daemon.run_terraind("--copy-to", "sqlite").returncode == 0
    assert cutoffs(Engine(folder, PLANE), *subjects, "late") == [*times, 9]


def test_daemons_share_cutoffs_and_never_give_the_same_one(postgres, join):
    address = postgres.address(postgres.new_database())
    engines = [join(name, address) for name in "abc"]
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda each: [each.revoke("p", 1) for _ in range(20)], engines)
        assert sorted(sum(results, [])) == list(range(1, 61))
    assert engines[0].revoke("q", 7) == engines[1].revoke("q", 0) == 7
    eventually(lambda: engines[2].cutoffs("p", "q") == [60, 7])


def test_a_daemon_that_was_cut_off_reads_only_what_it_missed(postgres, join):
    database = postgres.new_database()
    with Relay(postgres.port) as relay:
        near = join("near", postgres.address(database))
        far = join("far", postgres.address(database, relay.port))
        near.revoke("old", 1)
        near.revoke("last", 2)
        eventually(lambda: far.cutoffs("old", "last") == [1, 2])
        relay.hang()
        assert [near.revoke("last", 3), near.revoke("new", 4)] == [3, 4]
        # Only a daemon that reads every row again can see this change.
        postgres.sql("UPDATE terraind.revocations SET cutoff = 9 WHERE subject = 'old'", database)
        relay.cut()
        relay.heal()
        eventually(lambda: far.cutoffs("new") == [4])
        assert far.cutoffs("old", "last") == [1, 3]


def test_while_the_database_is_down_a_revocation_is_refused(join):
    with Postgres() as server:
        engine = join("a", server.address())
        engine.revoke("old", 1)
        server.crash()
        assert engine.revoke("new", 2) == engine.revoke("old", 0) == "unavailable"
        assert engine.cutoffs("old", "new") == [1, 0]
        server.start()
        assert engine.revoke("new", 2) == 2


def test_a_revocation_waits_for_the_standby_and_a_failover_hides_no_later_one(join):
    with Postgres(*STANDBY_SETTINGS) as primary, Standby(primary, "fsync=off") as standby:
        ports = f"{primary.port},{standby.port}"
        address = primary.address(port=ports).replace("127.0.0.1", "127.0.0.1,127.0.0.1")
        writer, follower = join("a", address), join("b", address)
        assert writer.revoke("safe", 1) == 1

        standby.relay.hang()
        writer.send("revoke", "lost", 2)
        waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
        eventually(lambda: primary.sql(f"SELECT pg_cancel_backend(pid) {waiting}"))
        assert writer.answer() == "unavailable"
        eventually(lambda: follower.cutoffs("lost") == [2])

        primary.crash()
        standby.relay.cut()
        standby.promote()
        # This one gets the sequence number that the lost one had.
        assert writer.revoke("after", 3) == 3
        eventually(lambda: follower.cutoffs("after") == [3])
        assert join("c", address).cutoffs("safe", "lost", "after") == [1, 0, 3]
