"""`terraind --watch`."""

import contextlib
import os
import sqlite3
import struct
import subprocess
import time

import pytest
from daemon import TERRAIND, DidNotStart, Refused, eventually, sphere

DIG = dict(brushes=[sphere("subtract", (0, 0, 0), 30)])


def plane(height):
    return f"[world]\nsource = plane\n[plane]\nheight = {height}\n"


def height_of(daemon, x=50):
    """Returns None if a reload closes the connection first."""
    client = daemon.client()
    with client.socket, contextlib.suppress(ConnectionError):
        return round(client.ground(x, 1), 1)


def reaches(daemon, height, x=50):
    eventually(lambda: height_of(daemon, x) == height)


@contextlib.contextmanager
def logging(daemon, text):
    before = daemon.log.read_text().count(text)
    yield
    eventually(lambda: daemon.log.read_text().count(text) > before)


def watched(start, config, *flags):
    """Returns once the watcher is past its first load, after which it reports every save."""
    daemon = start(config, "--watch", *flags)

    def is_reported():
        daemon.config.touch()
        time.sleep(0.3)
        return "the same world" in daemon.log.read_text()

    eventually(is_reported)
    return daemon


def in_place(path, text):
    with path.open("r+") as file:
        file.write(text)


def by_renaming(path, text):
    path.with_name("new").write_text(text)
    path.with_name("new").rename(path)


def by_recreating(path, text):
    path.unlink()
    time.sleep(0.4)
    path.write_text(text)


def by_emptying(path, text):
    path.write_text("")
    time.sleep(0.4)
    path.write_text(text)


def slowly(path, text):
    """The first part is a valid config of another world."""
    with path.open("w") as file:
        file.write(text[:8])
        file.flush()
        time.sleep(0.6)
        file.write(text[8:])


def twice(path, text):
    path.write_text(plane(9))
    path.write_text(text)


def keeping_the_time(path, text):
    before = path.stat()
    in_place(path, text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "save", [in_place, by_renaming, by_recreating, by_emptying, slowly, twice, keeping_the_time]
)
def test_each_way_of_saving_reloads_once(start, save):
    daemon = start(plane(1), "--watch")
    client = daemon.client()
    epochs = {client.call("hello")["epoch"]}
    for height in 2, 3:
        save(daemon.config, plane(height))
        reaches(daemon, height)
        epochs.add(daemon.client().call("hello")["epoch"])
    assert client.is_closed() and len(epochs) == 3
    assert daemon.log.read_text().count("reloaded") == 2


def test_a_link_is_followed_wherever_it_points(start, tmp_path):
    link, first, second = (tmp_path / name for name in ["link.ini", "a.ini", "b.ini"])
    first.write_text(plane(1))
    second.write_text(plane(3))
    link.symlink_to(first)
    daemon = start(link, "--watch")
    by_renaming(first, plane(2))
    reaches(daemon, 2)
    link.unlink()
    link.symlink_to(second)
    reaches(daemon, 3)


def test_a_broken_or_idle_save_drops_nobody(start):
    daemon = watched(start, plane(1))
    client = daemon.client()
    for text, report in [
        (plane("tall"), "world.ini:4: height"),
        ("; nothing\n", "is empty"),
        (plane("1.0 ; the same"), "the same world"),
        (plane(1) + "[server]\ncache = 9MiB\n", "at the next start"),
    ]:
        with logging(daemon, report):
            daemon.config.write_text(text)
        assert client.ground(0, 0) == pytest.approx(1, abs=0.01)
    daemon.config.write_text(plane(2) + "[server]\nanonymous = none\n")
    reaches(daemon, 2)


def test_tiles_are_watched_even_before_they_exist(start, tmp_path):
    def save_tile(name, height):
        (tmp_path / "world" / name).write_bytes(struct.pack("<H", height) * 64 * 64)

    daemon = start(plane(1), "--watch")
    keys = "file = a_*.r16\nsize = 64\nmin_height = 0\nmax_height = 655.35\n"
    with logging(daemon, "no heightmap file matches"):
        daemon.config.write_text(f"[world]\nsource = heightmap\n[heightmap]\n{keys}")
    save_tile("a_x0_y0.r16", 500)
    reaches(daemon, 5)
    save_tile("a_x0_y0.r16", 600)
    reaches(daemon, 6)
    save_tile("a_x1_y0.r16", 700)
    reaches(daemon, 7, x=100)


def test_a_recipe_and_its_modules_are_watched_and_a_slow_one_stalls_nobody(start, tmp_path):
    recipe, module = tmp_path / "a.lua", tmp_path / "level.lua"
    recipe.write_text("return { solid = y - 1 }")
    daemon = watched(start, f"[world]\nsource = recipe\n[recipe]\nfile = {recipe}\n")
    with logging(daemon, "a.lua:1: cannot read"):
        recipe.write_text("return { solid = y - require('level') }")
    module.write_text("return 2")
    reaches(daemon, 2)

    client = daemon.client()
    with logging(daemon, "the same world"):
        module.write_text("-- a comment\nreturn 1 + 1")
    # ThreadSanitizer holds the time limit's signal back until the loop calls libc.
    module.write_text("while true do local _ = {} end")
    answers = 0
    while "level.lua:1: a recipe may run for" not in daemon.log.read_text():
        assert client.ground(0, 0) == pytest.approx(2, abs=0.01)
        answers += 1
        assert answers < 1200
        time.sleep(0.05)
    assert answers > 10
    module.write_text("return 3")
    reaches(daemon, 3)


def test_an_edited_world_takes_new_materials_but_no_other_ground(start):
    daemon = start(plane(1), "--watch")
    editor = daemon.client("edit")
    editor.call("edit", **DIG)
    before = editor.call("hello")
    with logging(daemon, "which has edits"):
        daemon.config.write_text(plane(2))
    assert editor.ground(50, 0) == pytest.approx(1, abs=0.01)

    with logging(daemon, "reloaded"):
        daemon.config.write_text(plane(1) + "[material.gold]\nid = 20\ncolor = 1 2 3\n")
    client = daemon.client()
    after = client.call("hello")
    assert after["materials"]["gold"]["color"] == [1, 2, 3]
    assert all(after[key] == before[key] for key in ["epoch", "ground", "revision"])
    assert client.ground(0, 0) == pytest.approx(-30, abs=0.1)


def test_an_edit_that_is_stored_during_a_reload_keeps_its_ground(start):
    daemon = watched(start, plane(1))
    editor = daemon.client("edit")
    # The store's lock holds the edit back until the daemon has begun to close its connections.
    with contextlib.closing(sqlite3.connect(daemon.data / "world.sqlite")) as store:
        store.execute("BEGIN IMMEDIATE")
        edit = editor.send("edit", **DIG)
        onlooker = daemon.client()
        daemon.config.write_text(plane(2))
        assert onlooker.is_closed()
    assert editor.result(edit)["revision"] == 1
    assert (height_of(daemon), height_of(daemon, x=0)) == (1, -30)
    assert "which has edits" in daemon.log.read_text()


def test_tickets_and_revocations_outlast_a_reload(start):
    daemon = start(plane(1), "--watch")
    editor = daemon.client("edit")
    used, unused = (editor.call("ticket")["ticket"] for _ in range(2))
    traded = daemon.client().call("hello", token=used)["token"]
    banned = editor.call("grant", subject="ann")["token"]
    editor.call("revoke", subject="ann")
    daemon.config.write_text(plane(2))
    reaches(daemon, 2)
    for token in traded, unused:
        assert daemon.client().call("hello", token=token)["role"] == "edit"
    with pytest.raises(Refused, match="revoked"):
        daemon.client().call("hello", token=banned)


def test_a_stop_during_a_reload_is_clean(start):
    daemon = start(plane(1), "--watch")
    waiting, idle = daemon.client(), daemon.client()
    waiting.send("sample", points=[[0, 0, 0]], min_revision=1)
    daemon.config.write_text(plane(2))
    assert idle.is_closed()
    daemon.stop()


def test_watch_needs_a_file_and_a_store_of_its_own(start):
    for flags in ["--watch"], ["--watch", "--check", "--config", "a.ini"]:
        done = subprocess.run([TERRAIND, *flags], capture_output=True, text=True)
        assert done.returncode == 2 and "--watch" in done.stderr
    with pytest.raises(DidNotStart, match="--watch cannot|without PostgreSQL"):
        start("[server]\nedit_token_file = t\n[store]\npostgres = host=/nowhere\n", "--watch")
