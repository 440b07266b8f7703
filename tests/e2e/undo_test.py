"""terrainctl's brushes, rules, copies, undo and prune."""

import json

import pytest
from daemon import PLANE, sphere

FENCE = '[{"kind": "box", "center": [50, 0, 0], "half_size": [50, 50, 50]}]'


@pytest.fixture
def daemon(start):
    return start(PLANE + "[material.bedrock]\nid = 16\nunbreakable = true\n")


@pytest.fixture
def ctl(daemon):
    """Runs a command, and returns its one line of JSON, or the list of them for `log`."""

    def run(*args, status=0):
        done = daemon.ctl(*args, "--json", "--data", daemon.data, status=status)
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        return lines if args[0] == "log" else lines[0]

    return run


def test_erode_grow_and_restore(daemon, ctl):
    client = daemon.client()
    untouched = client.etags()
    ctl("erode", "0,0,0", "--depth", 1)
    assert client.ground(0, 0) == pytest.approx(-0.5, abs=0.01)
    assert set(ctl("grow", "20,0,0", "--depth", 2)["added"]) == {"grass"}
    assert set(ctl("grow", "-20,0,0", "--depth", 2, "--material", "snow")["added"]) == {"snow"}
    ctl("restore", "0,0,0", "--box", "40,20,20")
    assert client.etags() == untouched
    assert "erode needs --depth" in ctl("erode", "0,0,0", status=2)["error"][1]
    brushes = [entry["brushes"][0] for entry in ctl("log")]
    assert [(b["op"], b.get("depth"), b.get("material")) for b in brushes] == [
        ("erode", 1, None),
        ("grow", 2, None),
        ("grow", 2, "snow"),
        ("restore", None, None),
    ]


def test_rules_reach_the_daemon_and_the_log(daemon, ctl):
    def removed(*options):
        return set(ctl("dig", "0,0,0", "--radius", 6, "--dry-run", *options)["removed"])

    ctl("paint", "0,-8,0", "--material", "bedrock")
    assert ctl("info")["materials"]["bedrock"]["unbreakable"]
    assert removed() == {"grass", "dirt", "rock"}
    assert removed("--force") == {"grass", "dirt", "rock", "bedrock"}
    assert removed("--only", "grass, dirt") == {"grass", "dirt"}
    assert removed("--except", "rock,dirt") == {"grass"}
    assert (
        removed("--only", "") == removed("--protect", FENCE.replace("50, 0, 0", "0,0,0")) == set()
    )
    assert (
        "--protect must be a JSON list"
        in ctl("dig", "0,0,0", "--protect", "x", status=2)["error"][1]
    )

    ctl("build", "-20,10,0", "--box", "2,12,2", "--material", "snow")
    rules = ["--loose", 500, "--force", "--protect", FENCE, "--only", "snow", "--except", "rock"]
    (piece,) = ctl("dig", "-20,8,0", "--box", "4,2,4", *rules)["pieces"]
    assert piece["removed"] == {"snow": 192}
    entry = ctl("log")[-1]
    assert (entry["revision"], entry["force"], entry["loose"]) == (3, True, 500)
    assert entry["pieces"] == [piece] and entry["protect"][0]["half_size"] == [50, 50, 50]
    assert (entry["brushes"][0]["only"], entry["brushes"][0]["except"]) == (["snow"], ["rock"])
    assert "loose: 500" in daemon.ctl("log", "--data", daemon.data).stdout


def test_copy_and_paste_go_through_a_file(daemon, ctl, tmp_path):
    file = tmp_path / "hut.prefab"
    built = ctl("build", "4,10,4", "--material", "sand")["added"]
    assert ctl("copy", file, "--min", "0,6,0", "--max", "9,15,9")["bytes"] == file.stat().st_size
    assert ctl("paste", file, "-30,20,0", "--turns", -1)["added"] == built
    assert ctl("paste", file, "60,-30,0", "--no-air")["removed"] == {"rock": built["sand"]}
    assert ctl("paste", file, "90,-30,0")["removed"]["rock"] > 2 * built["sand"]
    brush = dict(op="paste", bytes=file.stat().st_size, at=[-30, 20, 0], turns=3, air=True)
    assert ctl("log")[1]["brushes"] == [brush]

    assert "needs --min and --max" in ctl("copy", file, "--min", "0,0,0", status=2)["error"][1]
    assert "No such file" in ctl("paste", tmp_path / "none", "0,0,0", status=1)["error"][1]
    assert "Is a directory" in ctl("paste", tmp_path, "0,0,0", status=1)["error"][1]
    assert "must be a prefab" in ctl("paste", daemon.config, "0,0,0", status=1)["error"][1]
    file.write_bytes(bytes(9 << 20))
    assert ctl("paste", file, "0,0,0", status=1)["error"][0] == "too_large"


def test_each_undo_goes_one_edit_further_back(daemon, ctl):
    client, states = daemon.client(), []
    for command in (("dig", "0,0,0"), ("build", "1,-1,0", "--tag", "ann"), ("dig", "2,1,0")):
        states.append(client.etags())
        ctl(*command)
    trial = ctl("undo", "--dry-run")
    assert (trial["would_take_back"], trial["revision"]) == ([3], 3)
    for revision in (3, 2, 1):
        undone = ctl("undo")
        assert undone["took_back"] == [revision] == [undone["edit"]["revision"]]
        assert client.etags() == states[revision - 1]
    assert "no edit left" in ctl("undo", status=1)["error"][1]

    assert ctl("undo", "--revision", 6, "--by", "admin")["edit"]["of"] == dict(revisions=[1])
    assert client.etags() == states[1] and ctl("log")[-1]["tag"] == "admin"
    assert ctl("undo")["took_back"] == [1]
    assert client.etags() == states[0]


@pytest.mark.parametrize(
    "options, chosen, next_last",
    [
        (["--revision", "4,2"], [4, 2], 3),
        (["--tag", "ann"], [1, 4], 3),
        (["--since", 2], [3, 4], 2),
        (["--min", "-5,-5,-5", "--max", "45,5,5", "--since", 1], [2, 3], 4),
        (["--min", "55,-5,-5", "--from", "1h"], [4], 3),
        (["--min", "75,-5,-5", "--max", "85,5,5", "--to", "2100-01-01"], [], 4),
    ],
)
def test_undo_chooses_edits_and_a_later_one_skips_them(daemon, ctl, options, chosen, next_last):
    editor = daemon.client("edit")
    for xs, tag in (([0], "ann"), ([20], None), ([40], "bob"), ([60, 200], "ann")):
        editor.call("edit", brushes=[sphere("subtract", (x, 0, 0), 3) for x in xs], tag=tag)
    if chosen:
        assert ctl("undo", *options)["took_back"] == chosen
    else:
        assert "no edit in the log passes" in ctl("undo", *options, status=1)["error"][1]
        editor.call("revert", of=dict(min=[75, -5, -5], max=[85, 5, 5]))
    assert [r for r in range(1, 5) if editor.ground(20 * r - 20, 0) == 0.5] == sorted(chosen)
    assert ctl("undo")["took_back"] == [next_last]


def test_undo_keeps_out_of_protected_shapes_and_refuses_nonsense(daemon, ctl):
    ctl("dig", "0,0,0", "--radius", 8)
    ctl("undo", "--protect", FENCE)
    client = daemon.client()
    assert client.ground(-5, 0) == 0.5 and client.ground(4, 0) < -5
    for options in (["--revision", 1, "--tag", "a"], ["--revision", "1,x"], ["--revision", ""]):
        assert "--revision" in ctl("undo", *options, status=2)["error"][1]
    assert "no edit has revision 9" in ctl("undo", "--revision", 9, status=1)["error"][1]


def test_prune_ends_what_can_be_undone(daemon, ctl):
    for x in range(3):
        ctl("dig", f"{20 * x},0,0")
    assert "either --before or --keep" in ctl("prune", status=2)["error"][1]
    assert ctl("prune", "--keep", "1h") == dict(first=1)
    assert ctl("prune", "--before", 3) == dict(first=3)
    listed = daemon.ctl("log", "--data", daemon.data)
    assert listed.stdout.startswith("revision: 3 ") and "before revision 3" in listed.stderr
    assert ctl("undo", "--revision", 2, status=1)["error"][0] == "expired"
    assert ctl("undo", "--since", 1, status=1)["error"][0] == "expired"
    assert ctl("undo")["took_back"] == [3]
    assert "no edit left" in ctl("undo", status=1)["error"][1]
    assert ctl("prune", "--keep", "2100-01-01") == dict(first=5)
