"""Nothing acknowledged is lost, and nothing damaged is served: on SQLite and on PostgreSQL."""

import contextlib
import gzip
import json
import random
import shutil
import threading

import pytest
from daemon import PLANE, ROOT, SEED, DidNotStart, random_brush, sphere

pytestmark = pytest.mark.usefixtures("store")

GOLD = "[material.gold]\nid = 16\n"
BALL = "[shape.ball]\nkind = sphere\ncenter = 0 9 0\nradius = 4\n"
FIXTURES = sorted((ROOT / "tests/fixtures").glob("*/"))


def edited(start, config=PLANE, **options):
    daemon = start(config, **options)
    material = "gold" if GOLD in config else "sand"
    daemon.client("edit").call("edit", brushes=[sphere("add", (0, 0, 0), 9, material=material)])
    return daemon


def test_sigkill_loses_no_acknowledged_edit_and_shows_no_half_of_one(start):
    rng = random.Random(SEED)
    model, edits = start(PLANE, name="model").client("edit"), []
    for _ in range(6):
        daemon = start(PLANE)
        editor = daemon.client("edit")
        stream = [[random_brush(rng) for _ in range(3)] for _ in range(150)]
        sent = [editor.send("edit", brushes=brushes) for brushes in stream[:4]]
        editor.result(sent[0])
        killer = threading.Timer(rng.uniform(0, 0.1), daemon.kill)
        killer.start()
        acknowledged = 1
        with contextlib.suppress(ConnectionError):
            for brushes in stream[4:]:
                sent.append(editor.send("edit", brushes=brushes))
                editor.result(sent[acknowledged])
                acknowledged += 1
        killer.join()

        daemon = start(PLANE)
        reader = daemon.client()
        survived = reader.call("hello")["revision"] - len(edits)
        assert acknowledged <= survived <= len(sent)
        edits += stream[:survived]
        for each in [model.send("edit", brushes=brushes) for brushes in stream[:survived]]:
            model.result(each)
        assert reader.etags() == model.etags()
        daemon.kill()


def test_a_64_m_edit_survives_a_kill_at_every_level(start):
    daemon = start("")
    editor = daemon.client("edit")
    untouched = editor.etags(13)
    editor.call("edit", brushes=[sphere("add", (0, 10, 0), 32, material="snow")])
    built = editor.etags(13)
    daemon.kill()
    assert all(built[i : i + 16] != untouched[i : i + 16] for i in range(0, len(built), 16))
    assert start("").client().etags(13) == built


def test_seeds_may_be_tried_freely_until_the_first_edit(start):
    epochs = []
    for seed in (1, 1, 2):
        daemon = start(f"[noise]\nseed = {seed}\n")
        epochs.append(daemon.client().call("hello")["epoch"])
        daemon.stop()
    assert epochs[0] == epochs[1] != epochs[2]


@pytest.mark.parametrize(
    "config, cause",
    [
        (GOLD + BALL, r"\[world\] source is now noise"),
        (PLANE.replace("0.5", "0.50001") + GOLD + BALL, r"\[plane\] height is now 0.50001"),
        (PLANE.replace("plane\n", "plane\ncell_size = 2\n") + GOLD + BALL, "cell_size"),
        (PLANE + GOLD + BALL.replace("= 4", "= 5"), r"\[shape.ball\] radius"),
        (PLANE + GOLD, r"\[shape.ball\] kind is gone"),
        (PLANE + GOLD + BALL + BALL.replace("ball", "more"), r"\[shape.more\] kind is new"),
        (PLANE + BALL, r"\[material.gold\] with id 16 is gone"),
        (PLANE + BALL + GOLD.replace("16", "17"), r"\[material.gold\] has id 17"),
        (PLANE + BALL + GOLD.replace("gold", "tin"), r"\[material.tin\] has id 16"),
    ],
)
def test_edits_are_not_laid_on_another_world(start, config, cause):
    edited(start, PLANE + GOLD + BALL).stop()
    with pytest.raises(DidNotStart, match=cause):
        start(config)


def test_what_does_not_move_the_ground_may_change(start):
    daemon = edited(start, PLANE + GOLD + BALL + "[material.unused]\nid = 20\n")
    epoch = daemon.client().call("hello")["epoch"]
    daemon.stop()
    config = PLANE.replace("plane\n", "plane\ntransition_width = 0.5\n").replace(
        "= 0.5\n[", "= .5\n["
    )
    config += GOLD + "color = 1 2 3\n[material.tin]\nid = 17\n"
    hello = start(config + BALL.replace("ball", "renamed") + "blend = 0\n").client().call("hello")
    assert (hello["epoch"], hello["revision"]) == (epoch, 1) and "tin" in hello["materials"]


def test_a_heightmap_may_move_but_not_change(start, tmp_path):
    def config(name, height):
        (tmp_path / name).write_bytes(bytes([0, height]) * 9)
        return f"[world]\nsource = heightmap\n[heightmap]\nfile = ../{name}\nspacing = 9\n"

    edited(start, config("a.hgt", 5)).stop()
    start(config("b.hgt", 5)).stop()
    with pytest.raises(DidNotStart, match=r"\[heightmap\] file"):
        start(config("b.hgt", 6))


def test_a_second_daemon_on_the_folder_is_refused(start):
    first = start(PLANE)
    with pytest.raises(DidNotStart, match="in use"):
        start(PLANE)
    assert first.client("edit").call("edit", brushes=[sphere("add", (0, 0, 0), 1)])


def test_a_damaged_brick_is_reported_and_never_served_as_untouched(start, store):
    daemon = edited(start)
    daemon.stop()
    store.sql(daemon, "UPDATE bricks SET data = substr(data, 2)")
    store.sql(daemon, "UPDATE edits SET tag = 'forged'")
    daemon = start(PLANE)
    editor = daemon.client("edit")
    for method, args in (
        ("chunk", dict(lod=0, x=0, y=0, z=0)),
        ("ray", dict(origin=[0, 50, 0], direction=[0, -1, 0], t_max=99)),
        ("edit", dict(brushes=[sphere("subtract", (0, 0, 0), 3)])),
        ("log", {}),
    ):
        refused = editor.refusal(method, **args)
        assert refused.code == "internal" and "damaged" in refused.message
    assert editor.ground(500, 0) == 0.5 and "damaged" in daemon.log.read_text()


def test_a_store_that_lacks_bricks_does_not_start(start, store):
    daemon = edited(start)
    daemon.stop()
    store.sql(daemon, "DELETE FROM bricks WHERE length(data) > 300")
    with pytest.raises(DidNotStart, match="damaged"):
        start(PLANE)


def test_a_newer_format_is_refused(start, store):
    daemon = edited(start)
    daemon.stop()
    change = "UPDATE format SET version" if store.is_shared else "PRAGMA user_version"
    store.sql(daemon, f"{change} = 999")
    with pytest.raises(DidNotStart, match="format 999"):
        start(PLANE)


def restore(daemon, backup):
    return daemon.run_terraind("--restore", backup)


def test_a_backup_of_a_running_world_restores_to_the_same_meshes(start, store, tmp_path):
    daemon, rng, backup = start(PLANE), random.Random(SEED), tmp_path / "backup"
    editor = daemon.client("edit")
    epoch = editor.call("hello")["epoch"]
    # These make the file longer than one piece.
    far = [sphere("subtract", (9000 + i, 9000, 0), 0.001) for i in range(1000)]
    for _ in range(30):
        editor.call("edit", brushes=far + [random_brush(rng)])
    busy = [editor.send("edit", brushes=[random_brush(rng)]) for _ in range(100)]
    made = json.loads(daemon.ctl("backup", backup, "--data", daemon.data, "--json").stdout)
    editor.result(busy[-1])
    expected = editor.etags(at_revision=made["revision"])
    assert made["bytes"] == backup.stat().st_size > 2 << 20 and backup.stat().st_mode & 0o077 == 0

    editor.call("edit", brushes=[sphere("add", (0, 0, 0), 20)])
    assert "in use" in restore(daemon, backup).stderr
    daemon.kill()
    assert restore(daemon, backup).returncode == 0
    editor = start(PLANE).client("edit")
    hello = editor.call("hello")
    assert hello["revision"] == made["revision"] and hello["epoch"] != epoch
    assert editor.etags() == expected
    assert editor.call("edit", brushes=[random_brush(rng)])["revision"] == made["revision"] + 1
    if store.is_shared:
        kept = "SELECT revision FROM heads, worlds WHERE world = id AND name LIKE '%replaced%'"
        assert store.sql(daemon, kept) == [(131,)]
    else:
        assert daemon.tamper("SELECT revision FROM head", "replaced-1.sqlite") == [(131,)]


def test_a_bad_backup_leaves_the_world_alone(start, tmp_path):
    daemon, backup = edited(start), tmp_path / "backup"
    daemon.ctl("backup", backup, "--data", daemon.data)
    daemon.stop()
    other = edited(start, "", name="other")
    other.stop()
    assert "source" in restore(other, backup).stderr

    whole = backup.read_bytes()
    magic = whole.rindex(b"\x28\xb5\x2f\xfd")
    for broken in (whole[:-5000], b"", whole[:magic] + b"\0" + whole[magic + 1 :]):
        backup.write_bytes(broken)
        assert "damaged" in restore(daemon, backup).stderr
    assert start(PLANE).client().call("hello")["revision"] == 1


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_stored_worlds_keep_opening(start, store, tmp_path, fixture):
    shutil.copytree(fixture, tmp_path / "world")
    config = (fixture / "world.ini").read_text()
    if store.is_shared:
        daemon = start(config)
        daemon.stop()
        store.sql(daemon, "DROP SCHEMA terraind CASCADE")
        store.sql(daemon, gzip.decompress((fixture / "postgres.sql.gz").read_bytes()).decode())
    else:
        (tmp_path / "world/world.data").mkdir()
        shutil.copy(fixture / "world.sqlite", tmp_path / "world/world.data")
    editor = start(config).client("edit")
    expected = json.loads((fixture / "expected.json").read_text())
    assert editor.call("hello")["revision"] == expected["revision"]
    for ray in expected["rays"]:
        hit = editor.call("ray", **ray["args"])["hit"]
        assert (hit["t"], hit["material"]) == (pytest.approx(ray["t"], abs=1e-6), ray["material"])
    assert editor.etags(6) == expected["etags"]

    first = editor.call("log")["entries"][0]
    assert editor.call("edit", brushes=first["brushes"], id=first["id"])["revision"] == 1
    everything = dict(op="subtract", kind="box", center=[0, 0, 0], half_size=[40, 40, 40])
    assert editor.call("edit", brushes=[everything])["removed"] == expected["stock"]


def files_of(daemon):
    return {file.name: file.read_bytes() for file in daemon.data.iterdir()}


@pytest.mark.parametrize("state", ["running", "stopped", "killed"])
def test_check_says_what_the_stored_world_would_refuse_and_changes_nothing(start, store, state):
    daemon = edited(start, PLANE + GOLD, name="a?b%41#c" if not store.is_shared else "world")
    epoch, config = daemon.client().call("hello")["epoch"], daemon.config.read_text()
    {"running": lambda: None, "stopped": daemon.stop, "killed": daemon.kill}[state]()
    before = files_of(daemon)
    for old, new, cause in (
        ("height = 0.5", "height = 2", "[plane] height is now 2"),
        (GOLD, "", "edits use it"),
        (GOLD, GOLD + "[material.tin]\nid = 17\n", None),
        (GOLD, GOLD, None),
    ):
        daemon.config.write_text(config.replace(old, new))
        done = daemon.run_terraind("--check")
        assert done.returncode == (1 if cause else 0), done.stderr
        assert cause in done.stderr if cause else "at revision 1" in done.stdout
        assert ("stop all" in done.stdout) == (store.is_shared and "tin" in new)
    if state == "running":  # it marks its own reads there
        before["world.sqlite-shm"] = files_of(daemon).get("world.sqlite-shm")
    assert all(before[name] == data for name, data in files_of(daemon).items())
    if state == "running":
        assert daemon.client().call("hello")["epoch"] == epoch


def test_check_makes_no_world(start, store):
    daemon = start(PLANE)
    daemon.stop()
    shutil.rmtree(daemon.data)
    if store.is_shared:
        store.sql(daemon, "DROP SCHEMA terraind CASCADE")
    assert "stored world: no edits" in daemon.run_terraind("--check").stdout
    assert not daemon.data.exists()
    if store.is_shared:
        assert not store.sql(daemon, "SELECT 1 FROM pg_namespace WHERE nspname = 'terraind'")
