"""From format 1 to format 2: nothing is lost, and a daemon of format 1 writes no more."""

import contextlib
import gzip
import json
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest
from daemon import ROOT, DidNotStart, eventually
from engine import Engine
from fleet import shared

FIXTURE = ROOT / "tests/fixtures/plane"
CONFIG = (FIXTURE / "world.ini").read_text()
EXPECTED = json.loads((FIXTURE / "expected.json").read_text())
SCHEMA = (ROOT / "src/engine/store/postgres/schema.sql").read_text()
DUMP = gzip.decompress((FIXTURE / "postgres.sql.gz").read_bytes()).decode()

# A daemon of format 1 states no format, and every edit of its is a call of this function.
OLD_APPEND = """PREPARE append AS SELECT terraind.append(
    id, epoch, fingerprint, 0, 0, 1, 0, 0, 0, '{}', '{1}', '{NULL}', '{NULL}', '{""}', '{""}',
    '{""}', '{""}', '{1}', '{}', '{}', '{}', 0, '{}') FROM terraind.worlds WHERE name = $1"""


def put_in_folder(folder):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "world.data").mkdir(parents=True)
    shutil.copyfile(FIXTURE / "world.sqlite", folder / "world.data/world.sqlite")


def assert_whole(daemon):
    with daemon:
        editor = daemon.client("edit")
        assert editor.etags(6) == EXPECTED["etags"]
        assert len(editor.call("log", limit=1000)["entries"]) == EXPECTED["revision"]


class OldDatabase:
    """A database with the fixture's world in it, as the first release wrote it."""

    def __init__(self, server, tokens, stack):
        self.server, self.name, self.stack = server, server.new_database(), stack
        self.config = shared(CONFIG, server.address(self.name), tokens, "world")
        self.sql(DUMP)

    def sql(self, statement):
        return self.server.sql(statement, self.name)

    def session(self, first_statement):
        connection = psycopg2.connect(self.server.address(self.name))
        self.stack.callback(connection.close)
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(first_statement)
        return cursor

    def await_waiters(self, count):
        waiters = (
            "SELECT pid FROM pg_stat_activity"
            " WHERE datname = current_database() AND wait_event_type = 'Lock'"
        )
        eventually(lambda: len(self.sql(waiters)) == count)
        return self.sql(waiters)

    def hold_migration(self):
        """The migration then stops halfway, until the session that this returns is closed."""
        self.sql(
            """CREATE FUNCTION hold() RETURNS event_trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_advisory_xact_lock(7); END';
            CREATE EVENT TRIGGER hold ON ddl_command_end WHEN TAG IN ('CREATE TRIGGER')
                EXECUTE FUNCTION hold()"""
        )
        return self.session("SELECT pg_advisory_lock(7)").connection

    def is_migrated(self):
        return self.sql("SELECT to_regclass('terraind.world_formats')") != [(None,)]


@pytest.fixture
def old(postgres, tmp_path):
    with contextlib.ExitStack() as stack:
        yield OldDatabase(postgres, tmp_path, stack)


def rows_in(folder):
    with contextlib.closing(sqlite3.connect(folder / "world.data/world.sqlite")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        widths = dict(head=4, definition=4, materials=3, edits=8, bricks=6)  # as in format 1
        return [
            [row[:width] for row in store.execute(f"SELECT * FROM {table}")]
            for table, width in widths.items()
        ]


def test_a_kill_at_any_write_to_sqlite_loses_nothing(start, tmp_path, capfd):
    folder, had_to_migrate = tmp_path / "world", []
    put_in_folder(folder)
    original = rows_in(folder)
    for writes in range(1000):
        put_in_folder(folder)
        killed = Engine(folder, CONFIG, KILL_AFTER_WRITES=str(writes))
        killed.process.communicate()
        capfd.readouterr()
        with Engine(folder, CONFIG) as engine:
            assert engine.revoke("a", 5) == 5
        had_to_migrate.append("migrated the world to format 2" in capfd.readouterr().err)
        assert rows_in(folder) == original
        if killed.process.returncode != -signal.SIGKILL:
            break
    assert killed.process.returncode == 0
    assert had_to_migrate.count(True) > 3 and had_to_migrate.count(False) > 3
    daemon = start(CONFIG)
    assert_whole(daemon)
    # A daemon of format 1 refuses any other number.
    assert daemon.tamper("PRAGMA user_version") == [(2,)]


@pytest.mark.parametrize("victim", ["daemon", "server process"])
def test_a_kill_halfway_in_postgres_loses_nothing(start, old, tmp_path, victim):
    holder = old.hold_migration()
    engine = Engine(tmp_path / "killed", old.config)
    [(migrator,)] = old.await_waiters(1)
    if victim == "server process":
        old.sql(f"SELECT pg_terminate_backend({migrator})")
        assert "cannot migrate the world to format 2" in engine.answer()
    engine.kill()
    assert not old.is_migrated()
    holder.close()
    assert_whole(start(old.config))
    with Engine(tmp_path / "later", old.config) as engine:
        assert engine.revoke("a", 5) == 5


def test_a_migration_gives_way_to_a_long_backup(start, old):
    reading = old.session("BEGIN; SELECT FROM terraind.edits")
    with pytest.raises(DidNotStart, match="cannot migrate.*lock timeout"):
        start(old.config)
    assert not old.is_migrated()
    reading.execute("ROLLBACK")
    assert_whole(start(old.config))


def test_daemons_that_start_together_migrate_once(start, old):
    with ThreadPoolExecutor() as pool:
        for daemon in list(pool.map(lambda name: start(old.config, name=name), "abcd")):
            assert_whole(daemon)
    assert old.sql("SELECT version FROM terraind.world_formats") == [(2,)]


def test_a_daemon_of_format_1_cannot_write_to_a_migrated_world(start, old, tmp_path):
    old.sql(
        """INSERT INTO terraind.worlds (name, definition, fingerprint) VALUES ('other', '', 0);
        INSERT INTO terraind.heads SELECT id FROM terraind.worlds WHERE name = 'other'"""
    )
    idle, waiting = old.session(OLD_APPEND), old.session(OLD_APPEND)
    for session in idle, waiting:
        session.execute("BEGIN; EXECUTE append('world'); ROLLBACK")

    holder = old.hold_migration()
    engine = Engine(tmp_path / "new", old.config)
    old.await_waiters(1)
    with ThreadPoolExecutor() as pool:
        caught = pool.submit(waiting.execute, "EXECUTE append('world')")
        old.await_waiters(2)
        holder.close()
        with engine:
            assert caught.exception().pgcode == "TD001"

    starting = old.session(SCHEMA + ";" + OLD_APPEND)
    for session, statement in (
        (idle, "EXECUTE append('world')"),
        (starting, "EXECUTE append('world')"),
        (starting, "UPDATE terraind.worlds SET definition = '' WHERE name = 'world'"),
    ):
        with pytest.raises(psycopg2.Error, match="has format 2.*upgrade it") as refusal:
            session.execute(statement)
        assert refusal.value.pgcode == "TD001"
    assert_whole(start(old.config))

    # The database's other worlds are not migrated, so their daemons go on.
    idle.execute("EXECUTE append('other')")
    assert idle.fetchall() == [(0,)]


def test_a_world_of_a_later_format_is_refused(start, old):
    with start(old.config) as daemon:
        old.sql("UPDATE terraind.world_formats SET version = 3")
        assert daemon.client("edit").refusal("log").code == "unavailable"
    assert "format 3" in daemon.run_terraind("--check").stderr
    with pytest.raises(DidNotStart, match="format 3"):
        start(old.config)


def test_neither_check_nor_a_refused_start_migrates(start, old, tmp_path):
    with start(CONFIG) as daemon:
        pass
    put_in_folder(tmp_path / "world")
    for config in CONFIG, old.config:
        with pytest.raises(DidNotStart, match="height is now 2"):
            start(config.replace("height = 0.5", "height = 2"))
        daemon.config.write_text(config)
        assert f"at revision {EXPECTED['revision']}" in daemon.run_terraind("--check").stdout
    assert daemon.tamper("PRAGMA user_version") == [(1,)] and not old.is_migrated()


def test_a_copy_that_is_refused_does_not_stop_the_running_daemons(start, old):
    with start(CONFIG) as daemon:
        daemon.config.write_text(old.config)
    running = old.session("SELECT pg_advisory_lock_shared(1414681166, 1)")
    assert "stop them all first" in daemon.run_terraind("--copy-to", "sqlite").stderr
    assert not old.is_migrated()
    running.execute("SELECT pg_advisory_unlock_all()")
    assert daemon.run_terraind("--copy-to", "sqlite").returncode == 0
    assert_whole(start(CONFIG))


def test_a_backup_of_format_1_restores_and_is_left_as_it_was(start, store, tmp_path):
    backup, config = tmp_path / "backup", store.configure(CONFIG, "world")
    shutil.copyfile(FIXTURE / "world.sqlite", backup)
    with Engine(tmp_path / "world", config) as engine:
        engine.revoke("a", 5)
    with start(CONFIG) as daemon:
        pass
    assert daemon.run_terraind("--restore", backup).returncode == 0
    assert backup.read_bytes() == (FIXTURE / "world.sqlite").read_bytes()
    assert_whole(start(CONFIG))
    with Engine(tmp_path / "world", config) as engine:
        assert engine.cutoffs("a") == [5]


def test_a_backup_restores_over_a_world_of_format_1(start, old, tmp_path):
    backup = tmp_path / "backup"
    shutil.copyfile(FIXTURE / "world.sqlite", backup)
    with start(CONFIG) as daemon:
        pass
    put_in_folder(tmp_path / "world")
    for config in CONFIG, old.config:
        daemon.config.write_text(config)
        done = daemon.run_terraind("--restore", backup)
        assert done.returncode == 0 and "warning" not in done.stderr
        assert_whole(start(config))


def test_an_edit_of_format_1_cannot_be_reverted_but_a_new_one_on_its_ground_can(start, tmp_path):
    put_in_folder(tmp_path / "world")
    editor = start(CONFIG).client("edit")
    ball = dict(kind="sphere", center=[0, 10, 0], radius=12)
    brushes = [dict(ball, op="smooth"), dict(ball, op="erode", depth=1), dict(ball, op="restore")]
    revisions = [editor.call("edit", brushes=[brush])["revision"] for brush in brushes]
    for of in dict(revisions=[1, *revisions]), dict(since=0):
        assert editor.refusal("revert", of=of).code == "expired"
    assert editor.etags(6) != EXPECTED["etags"]
    editor.call("revert", of=dict(revisions=revisions))
    assert editor.etags(6) == EXPECTED["etags"]
