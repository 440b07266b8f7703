"""A database that stops, hangs or goes back in time, and a fleet behind HAProxy."""

import contextlib
import json
import os
import shutil
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest
import websocket
from daemon import PATIENCE_S, PLANE, ROOT, Client, Refused, eventually, fetch, sphere
from digging import dig, health, keep_digging, retry_edit, whole_log
from fleet import Balancer, Postgres, Relay, shared
from views import Viewer

DOWN = dict(direction=[0, -1, 0], t_max=99)


@pytest.fixture
def database():
    with Postgres() as server:
        yield server


@pytest.fixture
def join(database, start, tmp_path):
    def start_member(name, config=PLANE, port=None):
        return start(shared(config, database.address(port=port), tmp_path), name=name)

    return start_member


def assert_serves_only_what_it_has(editor):
    """The pit at 0 is cached, and the one at 5,000 is not."""
    assert editor.ground(0, 0) < -3 and editor.ground(-900, 0) == 0.5
    asked = [
        editor.send("ray", origin=[5000, 9, 0], **DOWN),
        editor.send("chunk", lod=0, x=156, y=-1, z=0),
        editor.send("edit", **dig(5000)),
        editor.send("edit", **dig(900, id="doubtful")),
        editor.send("log"),
    ]
    for request, code in zip(asked, ["unavailable"] * 3 + ["in_doubt", "unavailable"]):
        with pytest.raises(Refused) as refusal:
            editor.result(request)
        assert refusal.value.code == code and "127.0.0.1" not in refusal.value.message


@pytest.mark.parametrize("fault", ["stops", "hangs"])
def test_a_daemon_serves_what_it_has_and_catches_up(database, join, fault):
    with Relay(database.port) as relay:
        other = join("other").client("edit")
        daemon = join("cut-off", port=relay.port if fault == "hangs" else None)
        editor = daemon.client("edit")
        other.call("edit", **dig(5000))
        editor.call("edit", **dig(0))
        database.crash() if fault == "stops" else relay.hang()
        viewer = Viewer(daemon.client(), radius=50)
        viewer.move(5000, 2, 0)
        assert_serves_only_what_it_has(editor)
        eventually(lambda: health(daemon) == 503)
        while "error" not in (update := viewer.client.notification()):
            viewer.client.notifications.appendleft(("update", update))
            viewer.commit()
        assert update["error"][0] == "unavailable"

        if fault == "stops":
            database.start()
        assert retry_edit(other, **dig(-50, id="missed"))["revision"] == 3
        relay.heal()
        eventually(lambda: health(daemon) == 200)
        assert editor.ground(5000, 0) < -3 and editor.ground(-50, 0, min_revision=3) < -3
        assert editor.call("edit", **dig(900, id="doubtful"))["revision"] == 4
        viewer.settle()
        assert viewer.held[0, 156, -1, 0]["etag"] == other.chunk(0, 156, -1, 0)["etag"]


def test_an_edit_whose_answer_is_lost_applies_once(database, join):
    with Relay(database.port) as relay:
        editor = join("a", port=relay.port).client("edit")
        watcher = join("b").client()
        editor.call("edit", **dig(0))
        relay.back.clear()
        assert editor.refusal("edit", **dig(90, id="lost")).code == "in_doubt"
        relay.heal()
        result = retry_edit(editor, **dig(90, id="lost"))
        assert result["revision"] == 2 and result["removed"]
        assert editor.etags(min_revision=2) == watcher.etags(min_revision=2)
        assert watcher.call("hello")["revision"] == 2


def test_a_queue_of_edits_is_refused_together_while_the_world_is_locked(database, join):
    editor = join("a").client("edit")
    with contextlib.closing(psycopg2.connect(database.address())) as holder:
        holder.cursor().execute("SELECT FROM terraind.heads FOR UPDATE")
        for request in [editor.send("edit", **dig(99 * x)) for x in range(250)]:
            with pytest.raises(Refused, match="unavailable"):
                editor.result(request)
        assert editor.call("stats")["commit_failures"] == 1
    assert retry_edit(editor, **dig(0, id="free"))["revision"] == 1


def test_an_older_history_is_never_mixed_with_the_newer(database, join):
    running, stopped = join("running"), join("stopped")
    editor = stopped.client("edit")
    epoch = editor.call("hello")["epoch"]
    editor.call("edit", **dig(0))
    database.crash()
    subprocess.run(["cp", "-a", database.data, database.folder / "older"], check=True)
    database.start()
    retry_edit(editor, **dig(5000, id="newer"))
    stopped.stop()
    editor = running.client("edit")
    editor.ground(0, 0, min_revision=2)

    def exchange_histories():
        database.crash()
        for names in ("data", "swap"), ("older", "data"), ("swap", "older"):
            shutil.move(*(database.folder / name for name in names))
        database.start()

    # While the daemon is paused, the older history gets its own revision 2, in the same place.
    with running.frozen():
        exchange_histories()
        unaware = join("unaware")
        unaware.client("edit").call("edit", brushes=[sphere("add", (5000, 0, 0), 4)])
    eventually(lambda: b"another history" in fetch(running, "/healthz")[1])
    assert_serves_only_what_it_has(editor)
    assert unaware.client("edit").refusal("edit", **dig(7)).code == "unavailable"
    restarted = join("stopped")
    assert restarted.client().call("hello")["epoch"] != epoch
    assert restarted.client().ground(5000, 0) > 3
    assert "another history" in restarted.log.read_text()

    unaware.stop()
    exchange_histories()
    eventually(lambda: health(running) == 200)
    assert editor.ground(5000, 0) < -3 and editor.call("edit", **dig(7))["revision"] == 3


def test_a_daemon_that_starts_on_an_older_history_gives_it_a_new_epoch(database, join):
    daemon = join("a")
    editor = daemon.client("edit")
    epoch = editor.call("hello")["epoch"]
    editor.call("edit", **dig(0))
    daemon.stop()
    database.sql("TRUNCATE terraind.edits, terraind.bricks")
    database.sql("UPDATE terraind.heads SET revision = 0, places = 0")
    hello = join("a").client().call("hello")
    assert hello["revision"] == 0 and hello["epoch"] != epoch


def start_node_player(balancer, token):
    settings = dict(URL=f"tls://localhost:{balancer.tls_port}", TOKEN=token)
    settings["NODE_EXTRA_CA_CERTS"] = str(balancer.certificate)
    command, pipe = [ROOT / "clients/test/run", "player"], subprocess.PIPE
    return subprocess.Popen(command, env=os.environ | settings, stdin=pipe, stdout=pipe)


def test_a_fleet_behind_haproxy_outlives_a_daemon_and_its_database(database, start, tmp_path):
    config = (ROOT / "configs/fleet/terraind.ini").read_text()
    config = config.replace("/run/credentials/terraind.service/", "../")
    config = config.replace("host=db.example.org dbname=game user=terraind", database.address())
    config += "[noise]\namplitude = 8\ncaves = false\n"
    daemons = [start(config, name=name) for name in "abc"]
    token, is_over, acknowledged = daemons[0].token("edit"), threading.Event(), [{}, {}, {}]

    def let_each_dig():
        counts = [len(each) + 10 for each in acknowledged]
        eventually(lambda: all(len(each) >= n for each, n in zip(acknowledged, counts)))

    with Balancer(tmp_path, daemons) as balancer, ThreadPoolExecutor() as pool:
        load = "load players --clients 6 --area 100 --radius 100 --dig --verify --seconds 12 --json"
        place = ["--server", f"127.0.0.1:{balancer.port}", "--token-file", tmp_path / "edit.token"]
        command = [daemons[0].ctl_command()[0], *load.split(), "--max-errors", "9999", *place]
        players = subprocess.Popen(command, stdout=subprocess.PIPE)
        node = start_node_player(balancer, token)
        eventually(lambda: all(d.client("read").call("stats")["view_commits"] for d in daemons))
        diggers = [
            pool.submit(keep_digging, balancer.port, token, number, each, is_over)
            for number, each in enumerate(acknowledged)
        ]
        try:
            let_each_dig()
            daemons[0].kill()
            let_each_dig()
            daemons[0] = start(config, "--listen", f"127.0.0.1:{daemons[0].port}", name="a")
            database.crash()
            eventually(lambda: all(health(each) == 503 for each in daemons))
            time.sleep(4)  # until HAProxy has found them all behind
            player = Client(balancer.port)
            assert player.refusal("chunk", lod=0, x=99, y=0, z=0).code == "unauthorized"
            player.call("hello", token=daemons[1].token("view"))
            assert player.chunk(3, 99, -1, 0)["triangles"]
            database.start()
            let_each_dig()
            is_over.set()
            from_node = json.loads(node.communicate(timeout=PATIENCE_S)[0])
            report = json.loads(players.communicate(timeout=PATIENCE_S)[0])
        finally:
            is_over.set()
            players.kill()
            node.stdin.close()
        for digger in diggers:
            digger.result()

        trust = dict(context=ssl.create_default_context(cafile=balancer.certificate))
        browser = websocket.create_connection(
            f"wss://localhost:{balancer.tls_port}/rpc", sslopt=trust
        )
        browser.send_binary(player.request("hello"))
        assert b"epoch" in browser.recv()

    assert players.returncode == 0 and report["cracks"] == 0 and report["seam_checks"] > 50
    assert report["reconnections"] >= 6
    eventually(lambda: all(health(each) == 200 for each in daemons))
    last = database.sql("SELECT revision FROM terraind.heads")[0][0]
    editors = [each.client("edit") for each in daemons]
    etags = [editor.etags(min_revision=last) for editor in editors]
    entries = whole_log(editors[0])
    assert [entry["revision"] for entry in entries] == list(range(1, last + 1))
    expected = {
        name: result for each in (*acknowledged, from_node) for name, result in each.items()
    }
    found = {e["id"]: {key: e[key] for key in ("revision", "added", "removed")} for e in entries}
    assert len(found) == len(entries) and expected.items() <= found.items()
    assert len(entries) - len(expected) == report["latency_ms"]["edit"]["count"]

    model = start("[noise]\namplitude = 8\ncaves = false\n", name="model").client("edit")
    for entry in entries:
        assert model.call("edit", brushes=entry["brushes"]) == found[entry["id"]]
    assert etags == [model.etags()] * 3
