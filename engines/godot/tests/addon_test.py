"""The add-on, unpacked from its package into an empty project, against real daemons."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Iterator

import pytest
from daemon import PLANE, ROOT, Daemon, free_port, sphere
from fleet import Balancer
from games import DRAWN, HEADLESS, play, run_godot

Start = Callable[..., Daemon]

HILLS = "[world]\nsource = noise\n[noise]\ncaves = false\n"
ENGINES = ["GodotPhysics3D", "Jolt Physics"]
SCENE = """[gd_scene format=3]
[ext_resource type="Script" path="res://addons/terraind/streamed_terrain.gd" id="1"]
[ext_resource type="Script" path="res://game/in_editor.gd" id="2"]
[node name="Terrain" type="Node3D"]
script = ExtResource("1")
address = "{address}"
radius = 200.0
[node name="Driver" type="Node" parent="."]
script = ExtResource("2")
"""
PRESET = """[preset.0]
name="Linux"
platform="Linux"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter=""
[preset.0.options]
binary_format/architecture="x86_64"
"""


def address(daemon: Daemon) -> str:
    return f"127.0.0.1:{daemon.port}"


def settings(daemon: Daemon, **properties: Any) -> dict[str, Any]:
    return dict(terrain=dict(address=address(daemon), radius=400) | properties)


def digger(daemon: Daemon) -> Callable[..., Any]:
    def dig(center: list[float], radius: float) -> Any:
        return daemon.client("edit").call("edit", brushes=[sphere("subtract", center, radius)])

    return dig


def use_physics(project: Path, engine: str) -> None:
    (project / "override.cfg").write_text(f'[physics]\n3d/physics_engine="{engine}"\n')


@pytest.mark.parametrize("engine, origin", zip(ENGINES * 2, [0, 0, 8e6 + 0.3, -8e6 - 0.3]))
def test_a_body_lands_walks_drops_and_outlives_a_restart(
    project: Path, start: Start, engine: str, origin: float
) -> None:
    use_physics(project, engine)
    daemon = start(HILLS)

    def restart() -> None:
        start(HILLS, "--listen", address(daemon))

    given = settings(daemon, origin_x=origin, origin_z=-origin)
    play(project, "walk", given, dig=digger(daemon), stop=daemon.stop, restart=restart)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_dedicated_server_has_ground_around_each_body(
    project: Path, start: Start, engine: str
) -> None:
    use_physics(project, engine)
    daemon = start(PLANE)
    play(project, "dedicated", settings(daemon, token=daemon.token("edit")), dig=digger(daemon))


def test_calls_convert_both_ways_and_name_their_errors(project: Path, start: Start) -> None:
    daemon = start(PLANE)
    play(project, "calls", settings(daemon, token=daemon.token("edit")))


def test_leaving_freeing_and_quitting_are_clean(project: Path, start: Start) -> None:
    higher = start(PLANE.replace("0.5", "2.5"), name="higher")
    others = dict(higher_address=address(higher), closed_address=f"127.0.0.1:{free_port()}")
    play(project, "lifetime", settings(start(PLANE)) | others)


def test_memory_is_bounded_in_a_slow_game(project: Path, start: Start) -> None:
    daemon = start(PLANE)

    def edit_often(count: float) -> int:
        client = daemon.client("edit")
        for index in range(int(count)):
            client.call("edit", brushes=[sphere(["subtract", "add"][index % 2], (0, 0, 0), 4)])
            time.sleep(0.005)  # so that the daemon makes a commit of each
        return int(count)

    play(project, "memory", settings(daemon), edit_often=edit_often)


def test_a_players_token_bounds_the_view_and_is_renewed(project: Path, start: Start) -> None:
    daemon = start(PLANE + "[server]\nanonymous = none\n")
    box = [-200, -200, -200, 200, 200, 200]

    def grant(ttl: float) -> Any:
        bounds = dict(max_radius=100, max_near=24, max_views=1, box=box)
        return daemon.client("edit").call("grant", subject="ann", ttl=ttl, **bounds)["token"]

    play(project, "player", settings(daemon), grant=grant, dig=digger(daemon))


def test_signals_report_each_change(project: Path, start: Start) -> None:
    daemon = start(PLANE + "[server]\nanonymous = none\n")
    backend = daemon.client("edit")

    def grant() -> Any:
        return backend.call("grant", subject="ann", max_radius=100, max_views=2)["token"]

    def revoke() -> None:
        backend.call("revoke", subject="ann")

    given = settings(daemon, token=daemon.token("view"))
    play(project, "signals", given, grant=grant, revoke=revoke)


@pytest.fixture
def balancer(start: Start, project: Path, tmp_path: Path) -> Iterator[Balancer]:
    """The project's own.crt has a stranger's certificate, and then the balancer's."""
    daemon = start(PLANE)
    with Balancer(tmp_path, [daemon] * 3) as stranger:
        (project / "stranger.crt").write_text(certificate_of(stranger))
    with Balancer(tmp_path, [daemon] * 3) as own:
        (project / "own.crt").write_text(
            (project / "stranger.crt").read_text() + certificate_of(own)
        )
        yield own


def certificate_of(balancer: Balancer) -> str:
    return subprocess.check_output(["openssl", "x509", "-in", balancer.certificate], text=True)


def outcome(folder: Path, address: str, ca_file: str, *flags: str) -> str:
    given = dict(terrain=dict(address=address, ca_file=ca_file, radius=100))
    return play(folder, "connect", given, [*HEADLESS, *flags]).split("OUTCOME ")[1].split("\n")[0]


def test_tls_checks_the_authority_and_the_name(
    project: Path, balancer: Balancer, monkeypatch: pytest.MonkeyPatch
) -> None:
    named = f"tls://localhost:{balancer.tls_port}"
    assert outcome(project, named, "res://own.crt") == "ready"
    assert "certificate" in outcome(project, named, "")
    assert "certificate" in outcome(project, named, "res://stranger.crt")
    assert "the name" in outcome(project, named.replace("localhost", "127.0.0.1"), "res://own.crt")
    assert "res://missing.crt" in outcome(project, named, "res://missing.crt")
    monkeypatch.setenv("SSL_CERT_FILE", str(balancer.certificate))
    assert outcome(project, named, "") == "ready"


def test_an_exported_game_finds_its_authorities(
    project: Path, balancer: Balancer, tmp_path: Path
) -> None:
    (project / "export_presets.cfg").write_text(PRESET)
    exported = tmp_path / "exported"
    shutil.copytree(project / "addons/terraind/bin", exported / "addons/terraind/bin")
    run_godot(project, "--headless", "--export-pack", "Linux", str(exported / "game.pck"))
    named = f"tls://localhost:{balancer.tls_port}"
    assert outcome(exported, named, "res://own.crt", "--main-pack", "game.pck") == "ready"


def test_the_editor_shows_the_terrain_and_saves_none_of_it(
    project: Path, start: Start, monkeypatch: pytest.MonkeyPatch
) -> None:
    daemon = start(PLANE + "[server]\nanonymous = none\n")
    monkeypatch.setenv("TERRAIN_TOKEN", daemon.token("view"))
    (project / "scene.tscn").write_text(SCENE.format(address=address(daemon)))
    output = run_godot(project, "--headless", "--editor", "scene.tscn")
    counts = json.loads(output.split("COUNTS ")[1].split("\n")[0])
    assert counts["chunks"] > 20 and counts["colliders"] == 0
    saved = (project / "saved.tscn").read_text()
    assert saved.count("[node ") == 2 and "sub_resource" not in saved
    assert daemon.token("view") not in saved


def test_levels_fade_without_a_crack_and_materials_blend(project: Path, start: Start) -> None:
    plane = start(PLANE, name="plane")
    sand = dict(op="paint", kind="box", center=[20, 0, 0], half_size=[20] * 3, material="sand")
    plane.client("edit").call("edit", brushes=[sand])
    given = settings(start(ROOT / "configs/planet.ini"), radius=700, near=32, collision_radius=0)
    play(project, "pixels", given | dict(plane_address=address(plane)), DRAWN)


def test_antialiasing_leaves_no_dark_dots(project: Path, start: Start) -> None:
    play(project, "antialiasing", settings(start(HILLS), radius=700, collision_radius=0), DRAWN)


def test_vertices_meet_exactly_with_any_cell_size_and_origin(project: Path, start: Start) -> None:
    daemon = start(HILLS.replace("[noise]", "cell_size = 0.3\n[noise]"))
    origin = dict(origin_x=1e6 + 0.1234, origin_y=0.777, origin_z=-1e6 / 3)
    play(project, "seams", settings(daemon, radius=45, near=4, collision_radius=0, **origin))


@pytest.mark.parametrize("config", ["", ROOT / "configs/planet.ini"], ids=["default", "planet"])
def test_the_demos_second_player_sees_the_digs(
    project: Path, start: Start, config: str | Path
) -> None:
    shutil.copytree(ROOT / "engines/godot/demo", project, dirs_exist_ok=True)
    daemon = start(config)
    arguments = [address(daemon), str(daemon.data / "edit.token"), "unused.jpg"]
    output = run_godot(project, *HEADLESS, "--", *arguments)
    assert int(output.split("Bob sees revision ")[1].split()[0]) >= 4


def test_the_dll_loads_under_wine(imported: Path, tmp_path: Path) -> None:
    loader, headers = tmp_path / "load_dll.exe", Path(os.environ["GODOT_BUILD"], "windows")
    compiler = ["x86_64-w64-mingw32-gcc-posix", "-Wall", "-Wextra", "-Werror", f"-I{headers}"]
    subprocess.run([*compiler, Path(__file__).with_name("load_dll.c"), "-o", loader], check=True)
    library = imported / "addons/terraind/bin/terraind_godot.dll"
    report = tmp_path / "report"
    # Wine's server outlives the program, and would hold a pipe open.
    with report.open("w") as output:
        subprocess.run(["wine", loader, library, "terraind_godot_init"], stdout=output, check=True)
    assert report.read_text().strip() == "refuses 1, accepts 1"
