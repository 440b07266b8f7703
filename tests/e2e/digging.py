"""Editing clients that keep working while a fleet has faults."""

import random
import time

from daemon import PATIENCE_S, SEED, Client, Refused, fetch, sphere


def dig(x, **more):
    return dict(brushes=[sphere("subtract", (x, 0, 0), 4)], **more)


def health(daemon):
    return fetch(daemon, "/healthz")[0]


def retry_edit(editor, **edit):
    """Sends an edit, and sends it again for as long as the reply is in_doubt."""
    for _ in range(600):
        try:
            return editor.call("edit", **edit)
        except Refused as refused:
            assert refused.code == "in_doubt"
            time.sleep(0.05)
    raise AssertionError("it stayed in doubt")


def keep_digging(port, token, number, acknowledged, is_over):
    """A client with no library: it reconnects, and retries by id. All dig in one place."""
    rng, editor = random.Random(f"{SEED} {number}"), None
    while not is_over.is_set():
        center = [rng.uniform(-20, 20), 0, rng.uniform(-20, 20)]
        edit = dict(brushes=[sphere(rng.choice(["add", "subtract"]), center, 3)])
        edit["id"] = f"{number} {len(acknowledged)}"
        deadline = time.monotonic() + PATIENCE_S
        while edit["id"] not in acknowledged:
            assert time.monotonic() < deadline
            try:
                editor = editor or Client(port)
                editor.call("hello", token=token)
                acknowledged[edit["id"]] = editor.call("edit", **edit)
            except (OSError, Refused) as failure:
                assert getattr(failure, "code", "in_doubt") in ("in_doubt", "unavailable")
                editor = None
            time.sleep(0.05)


def whole_log(editor):
    entries, since = [], 0
    while since is not None:
        page = editor.call("log", since=since, limit=1000)
        entries, since = entries + page["entries"], page["next"]
    return entries
