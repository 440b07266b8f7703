"""Several daemons on one world in PostgreSQL."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from daemon import PLANE, SEED, DidNotStart, eventually, fetch, random_brush, sphere
from fleet import PASSWORD, Relay, shared
from views import Viewer

GOLD = "[material.gold]\nid = 16\n"
DIG = dict(brushes=[sphere("subtract", (0, 0, 0), 4)])


def together(work, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


def assert_current(viewer, editor):
    for (lod, x, y, z), chunk in viewer.held.items():
        assert editor.chunk(lod, x, y, z, mask=chunk["mask"])["etag"] == chunk["etag"]


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def join(start, postgres, database, tmp_path):
    def start_member(name, config=PLANE, world="default", port=None):
        return start(shared(config, postgres.address(database, port), tmp_path, world), name=name)

    return start_member


def test_daemons_that_start_at_once_share_one_world_and_only_the_token_that_is_named(join):
    daemons = together(join, "abcd")
    elsewhere = join("e", "", world="'; DROP SCHEMA terraind; --")
    assert len({each.client("edit").call("hello")["epoch"] for each in daemons}) == 1
    daemons[0].client("edit").call("edit", **DIG, id="x")
    assert daemons[1].client().ground(0, 0, min_revision=1) < -3
    assert elsewhere.client("edit").call("edit", **DIG, id="x")["revision"] == 1
    refused = daemons[1].client().refusal("hello", token=daemons[0].token("view"))
    assert refused.code == "unauthorized"


def test_racing_edits_equal_the_same_edits_made_in_their_order(start, join):
    daemons = together(lambda name: join(name, PLANE + GOLD), "abc")

    def write(number):
        editor, rng = daemons[number % 3].client("edit"), random.Random(f"{SEED} {number}")
        results = []
        for i in range(8):
            # Half of the writers are far apart, so their edits pass one another with no conflict.
            edits = [[random_brush(rng)] for _ in range(4)]
            for (brush,) in edits:
                brush["center"][0] += 5000 * number * (number >= 3)
                brush["material"] = "gold"
            sent = [editor.send("edit", brushes=each) for each in edits]
            results += zip(map(editor.result, sent), edits)
            common = dict(brushes=[sphere("add", (i, 0, 0), 3)], id=f"common {i}")
            results.append((editor.call("edit", **common), common["brushes"]))
            assert editor.chunk(0, 0, 0, 0)["revision"] >= max(r["revision"] for r, _ in results)
        own = [result["revision"] for i, (result, _) in enumerate(results) if i % 5 < 4]
        assert own == sorted(own)
        return results

    by_revision = {}
    for result, brushes in sum(together(write, range(6)), []):
        assert by_revision.setdefault(result["revision"], (result, brushes)) == (result, brushes)
    assert sorted(by_revision) == list(range(1, 6 * 32 + 8 + 1))
    model = start(PLANE + GOLD, name="model").client("edit")
    for _, (result, brushes) in sorted(by_revision.items()):
        assert model.call("edit", brushes=brushes) == result
    for daemon in (*daemons, join("late", PLANE + GOLD)):
        assert daemon.client().etags(min_revision=len(by_revision)) == model.etags()
    assert sum(each.client().call("stats")["commit_conflicts"] for each in daemons) > 0


def test_views_and_watches_hear_of_another_daemons_edit(join):
    here, there = together(join, "ab")
    viewer, watcher = Viewer(here.client(), radius=200), here.client()
    viewer.move(0, 2, 0)
    viewer.settle()
    watcher.call("watch", min=[-9, -9, -9], max=[9, 9, 9])
    editor = there.client("edit")
    editor.call("edit", **DIG)
    assert watcher.notification()["revision"] == 1
    viewer.settle(1)
    assert_current(viewer, editor)


def test_a_view_misses_none_of_the_edits_that_its_daemon_catches_up_on(join):
    here, there = together(join, "ab")
    viewer, editor = Viewer(here.client(), radius=100), there.client("edit")
    viewer.move(0, 2, 0)
    viewer.settle()
    places = [-40] + [9000] * 1100 + [40]  # more than a daemon keeps for its views
    with here.frozen():
        sent = [editor.send("edit", brushes=[sphere("subtract", (x, 0, 0), 2)]) for x in places]
        last = [editor.result(each) for each in sent][-1]["revision"]
    viewer.settle(last)
    assert_current(viewer, editor)


def test_a_slow_daemon_gets_its_turn_and_a_frozen_one_holds_up_nobody(join, postgres):
    with Relay(postgres.port) as relay, ThreadPoolExecutor() as pool:
        quick, slow = join("quick").client("edit"), join("slow", port=relay.port)
        editor, rng = slow.client("edit"), random.Random(SEED)
        relay.delay = 0.01
        slow_edits = pool.submit(
            lambda: [editor.call("edit", brushes=[random_brush(rng, 3)]) for _ in range(5)]
        )
        while not slow_edits.done():
            quick.call("edit", brushes=[random_brush(rng, 3)])
        assert len(slow_edits.result()) == 5 and editor.call("stats")["commit_conflicts"] > 0

        relay.delay = 0
        sent = [editor.send("edit", brushes=[random_brush(rng, 3)]) for _ in range(200)]
        for _ in range(6):
            time.sleep(rng.uniform(0, 0.03))
            with slow.frozen():
                for _ in range(5):
                    quick.call("edit", brushes=[random_brush(rng, 3)])
        last = max(editor.result(each)["revision"] for each in sent)
        last = max(last, quick.call("hello")["revision"])
        assert quick.etags(min_revision=last) == editor.etags(min_revision=last)


def test_a_definition_may_change_only_as_on_sqlite_and_with_no_other_daemon_running(join):
    first = join("a", "[noise]\nseed = 1\n")
    for config, cause in ("[noise]\nseed = 2\n", r"\[noise\] seed"), (GOLD, r"\[material.gold\]"):
        with pytest.raises(DidNotStart, match=f"{cause}.*other daemons"):
            join("b", config)
    first.client("edit").call("edit", **DIG)
    first.stop()
    assert all(each.client().call("hello") for each in together(lambda n: join(n, GOLD), "bc"))


def test_a_config_is_refused_by_its_cause_and_never_gives_the_password_away(start, postgres):
    named = "[server]\nedit_token_file = edit.token\n[store]\npostgres = "
    place = f"127.0.0.1:{postgres.port}"
    for config, cause in (
        (f"[store]\npostgres = {postgres.address()}\n", "edit_token_file"),
        ("[store]\nworld = other\n", "needs postgres"),
        (named + postgres.address("absent"), 'database "absent" does not exist'),
        (named + postgres.address() + "-hunter2", "password authentication failed"),
        (named + "password=two hunter2", "single quotes"),
        (named + f"postgres://terrain:a@hunter2@{place}/game", "percent-encode"),
        (named + f"postgres://terrain:hunter2/b@{place}/game", "percent-encode"),
        (named + f"postgres://terrain:12/hunter2@{place}/game", "percent-encode"),
        (named + f"postgres://terrain:hunter2%@{place}/game", "percent-encode"),
    ):
        with pytest.raises(DidNotStart, match=cause) as refusal:
            start(config)
        assert "hunter2" not in str(refusal.value) and PASSWORD not in str(refusal.value)
    daemon = start(named + postgres.address() + " ; a comment")
    assert "PostgreSQL" in daemon.run_terraind("--check").stdout
    assert PASSWORD not in daemon.run_terraind("--check").stdout + daemon.log.read_text()


def test_a_world_moves_to_postgresql_and_back_and_is_never_left_behind(start, join, postgres):
    daemon, rng = start(PLANE + GOLD, name="a"), random.Random(SEED)
    editor = daemon.client("edit")
    for i in range(300):
        brush = random_brush(rng) | dict(material="gold")
        editor.call("edit", brushes=[brush], id=f"é{i}", tag="" if i % 2 else None)
    etags, log = editor.etags(), editor.call("log", limit=1000)
    daemon.stop()
    with pytest.raises(DidNotStart, match="--copy-to postgres"):
        join("a", PLANE + GOLD)
    assert "has no edits" in daemon.run_terraind("--copy-to", "sqlite").stderr
    assert "copied 300 edits" in daemon.run_terraind("--copy-to", "postgres").stdout

    with pytest.raises(DidNotStart, match="edits use it"):
        join("b", PLANE)
    other = join("b", PLANE + GOLD)
    editor = other.client("edit")
    assert (editor.etags(), editor.call("log", limit=1000)) == (etags, log)
    assert editor.call("edit", **DIG)["revision"] == 301
    for store in ("postgres", "sqlite"):
        assert "stop them all" in daemon.run_terraind("--copy-to", store).stderr
    etags = editor.etags()
    other.stop()

    with pytest.raises(DidNotStart, match="--copy-to sqlite"):
        start(PLANE + GOLD, name="b")
    assert "copied 301 edits" in daemon.run_terraind("--copy-to", "sqlite").stdout
    editor = start(PLANE + GOLD, name="a").client("edit")
    assert editor.etags() == etags and (daemon.data / "replaced-1.sqlite").exists()
    assert editor.call("edit", brushes=log["entries"][7]["brushes"], id="é7")["revision"] == 8


def test_a_damaged_world_is_not_copied(start, join):
    daemon = start(PLANE)
    daemon.client("edit").call("edit", **DIG)
    daemon.stop()
    daemon.tamper("UPDATE bricks SET data = substr(data, 2) WHERE lod = 1")
    with pytest.raises(DidNotStart):
        join("world")
    assert "damaged" in daemon.run_terraind("--copy-to", "postgres").stderr
    assert json.loads(join("other").ctl("info", "--json").stdout)["revision"] == 0


def test_an_edit_is_durable_whatever_the_databases_default(join, postgres, database):
    postgres.sql(f"ALTER DATABASE {database} SET synchronous_commit = off")
    postgres.sql(f"ALTER DATABASE {database} SET default_transaction_isolation = serializable")
    daemon = join("a")
    postgres.sql(
        "ALTER TABLE terraind.edits ADD CHECK (current_setting('synchronous_commit') = 'on')",
        database,
    )
    assert daemon.client("edit").call("edit", **DIG)["revision"] == 1
    eventually(lambda: fetch(daemon, "/healthz")[0] == 200)
