"""What a view in the lattice format sends. That its meshes are right is tested in C."""

from daemon import sphere
from lattice_views import LatticeViewer
from views import Viewer, size_of


def settled(daemon, **args):
    viewer = LatticeViewer(daemon.client(), **dict(radius=300) | args)
    viewer.move(0, 0, 0)
    viewer.settle()
    return viewer


def test_a_first_load_takes_a_fifth_of_meshopt_s_bytes(start):
    daemon = start("")
    plain = Viewer(daemon.client(), radius=1000, format="meshopt")
    plain.move(0, 0, 0)
    assert settled(daemon, radius=1000).sizes.total() * 5 < sum(map(size_of, plain.settle()))


def test_players_share_contours_and_patches(start):
    daemon = start("")
    editor = daemon.client("edit")
    dig = [sphere("subtract", (3, editor.ground(3, 3), 3), 2)]
    viewers = [settled(daemon)]

    def encodings_for_a_dig(op):
        before = editor.call("stats")["encodings_made"]
        revision = editor.call("edit", brushes=[dig[0] | dict(op=op)])["revision"]
        came = [viewer.settle(revision) for viewer in viewers]
        assert came[0]["patch"] and not came[0]["put"]
        return editor.call("stats")["encodings_made"] - before

    alone = encodings_for_a_dig("subtract")
    viewers.append(settled(daemon))
    made = editor.call("stats")["encodings_made"]
    viewers += [settled(daemon) for _ in range(5)]
    assert editor.call("stats")["encodings_made"] == made
    assert encodings_for_a_dig("add") < 2 * alone


def test_a_restart_sends_everything_again_after_its_reply(start):
    old = settled(start(""), keep=0)
    new = LatticeViewer(old.client, **old.args)
    new.move(0, 0, 0, restart=True)
    new.settle()
    assert new.etags == old.etags


def test_another_daemon_shows_what_the_client_has(start):
    viewer = settled(start(""))
    shown, viewer.shown, viewer.client = viewer.shown, set(), start("", name="other").client()
    viewer.move(0, 0, 0, have=[f"{etag:016x}" for etag in viewer.etags.values()])
    came = viewer.settle()
    assert viewer.shown == shown and came["show"] and not came["put"]


def test_a_change_of_format_starts_the_view_again(start):
    lattice = settled(start(""))
    plain = Viewer(lattice.client, radius=300)
    plain.move(0, 0, 0)
    plain.settle()
    assert plain.held and set(plain.held) <= lattice.shown
    again = LatticeViewer(lattice.client, radius=300)
    again.move(0, 0, 0)
    again.settle()
    assert again.shown == lattice.shown


def test_radius_zero_hides_everything(start):
    viewer = settled(start(""))
    viewer.move(0, 0, 0, radius=0)
    viewer.settle()
    assert not viewer.shown
