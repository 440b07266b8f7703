"""PostgreSQL as it is really run: behind a pooler, with its own timeouts, and on several hosts."""

import contextlib
import time

import psycopg2
import pytest
from daemon import PLANE, eventually
from digging import dig, health, retry_edit
from fleet import Pooler, Relay, shared

WRITERS = """SELECT pid FROM pg_locks JOIN pg_database ON database = oid
    WHERE locktype = 'advisory' AND objsubid = 2 AND datname = current_database()"""


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def join(start, postgres, database, tmp_path):
    def start_member(name, port=None, more=""):
        return start(
            shared(PLANE, f"{postgres.address(database, port)} {more}", tmp_path), name=name
        )

    return start_member


def test_a_daemon_that_reconnects_spares_the_next_client_of_its_process(postgres, database, join):
    with Pooler(postgres) as pooler, Relay(pooler.port) as relay:
        editor = join("a", relay.port).client("edit")
        editor.call("edit", **dig(0))
        [(process,)] = postgres.sql(WRITERS, database)
        relay.outward.clear()
        relay.cut()
        eventually(lambda: not postgres.sql(WRITERS, database))

        address = postgres.address(database, pooler.port) + " application_name=terraind"
        with contextlib.ExitStack() as stack:
            for _ in range(10):
                other = stack.enter_context(contextlib.closing(psycopg2.connect(address))).cursor()
                other.execute("SELECT pg_backend_pid()")
                if other.fetchone() == (process,):
                    break
            else:
                raise AssertionError("the pooler did not hand the process on")
            relay.heal()
            assert retry_edit(editor, **dig(90, id="after"))["revision"] == 2
            other.execute("SELECT pg_backend_pid()")
            assert other.fetchone() == (process,)
        assert join("b", pooler.port).client().ground(90, 0) < -3


def test_a_daemon_ends_its_own_last_session_behind_a_pooler(postgres, database, join):
    with Pooler(postgres) as pooler, Relay(pooler.port) as relay:
        editor = join("a", relay.port).client("edit")
        [(process,)] = postgres.sql(WRITERS, database)
        relay.strand()
        assert retry_edit(editor, **dig(0, id="after"))["revision"] == 1
        assert (process,) not in postgres.sql(WRITERS, database)


def test_the_databases_timeouts_do_not_apply(postgres, database, join):
    daemon = join("a")
    daemon.client("edit").call("edit", **dig(0))
    daemon.stop()
    # Reading the index now takes long, as it does in a large world.
    postgres.sql(
        """ALTER FUNCTION terraind.insist RENAME TO insist_at_once;
        CREATE FUNCTION terraind.insist(bigint, text, bigint, bigint, bigint) RETURNS boolean
            LANGUAGE sql STABLE
            AS 'SELECT terraind.insist_at_once($1, $2, $3, $4, $5) FROM pg_sleep(0.1)'""",
        database,
    )
    names = "('statement_timeout', 'transaction_timeout', 'idle_session_timeout')"
    for (name,) in postgres.sql(f"SELECT name FROM pg_settings WHERE name IN {names}"):
        postgres.sql(f"ALTER DATABASE {database} SET {name} = '90ms'")
    daemon = join("a")
    time.sleep(0.3)
    assert daemon.client().ground(0, 0) < -3
    assert daemon.client("edit").call("edit", **dig(90))["revision"] == 2
    assert "again" not in daemon.log.read_text()


def test_an_edit_is_durable_after_the_default_is_turned_off(postgres, database, join):
    editor = join("a").client("edit")
    check = "ALTER TABLE terraind.edits ADD CHECK (current_setting('synchronous_commit') = 'on')"
    postgres.sql(check, database)
    try:
        postgres.sql("ALTER SYSTEM SET synchronous_commit = off")
        postgres.sql("SELECT pg_reload_conf()")
        eventually(lambda: postgres.sql("SHOW synchronous_commit") == [("off",)])
        assert editor.call("edit", **dig(0))["revision"] == 1
    finally:
        postgres.sql("ALTER SYSTEM RESET synchronous_commit")
        postgres.sql("SELECT pg_reload_conf()")


def test_silent_hosts_delay_a_read_no_longer_than_stated_and_a_later_host_is_found(postgres, join):
    with contextlib.ExitStack() as stack:
        relays = [stack.enter_context(Relay(postgres.port)) for _ in range(4)]
        hosts = "host=" + ",".join(["127.0.0.1"] * 4)
        join("a").client("edit").call("edit", **dig(5000))
        daemon = join("b", ",".join(str(relay.port) for relay in relays), hosts)
        reader = daemon.client()
        stated = reader.call("hello")["limits"]["store_wait_ms"] / 1000
        for relay in relays[:3]:
            relay.hang()

        # Passing three silent hosts takes 12 s, so a read that waited for that would succeed.
        began = time.monotonic()
        ray = dict(origin=[5000, 9, 0], direction=[0, -1, 0], t_max=99)
        assert reader.refusal("ray", **ray).code == "unavailable"
        assert time.monotonic() - began < stated
        eventually(lambda: health(daemon) == 200 and "again" in daemon.log.read_text())
        assert reader.ground(5000, 0) < -3


def test_check_passes_with_a_warning_where_the_database_is_out_of_reach(postgres, join):
    with Relay(postgres.port) as relay:
        daemon = join("a", relay.port)
        daemon.stop()
    done = daemon.run_terraind("--check")
    assert done.returncode == 0 and "was not checked" in done.stderr
