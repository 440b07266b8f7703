"""A lattice view's table of contours, written from proto/lattice-views.md. It decodes none."""

import io
import struct
from collections import Counter

KINDS = [None, "put", "patch", "show", "hide", "drop", "commit", "air", "solid"]


def varint(data):
    value = shift = 0
    while (byte := data.read(1)[0]) >= 128:
        value, shift = value | (byte - 128) << shift, shift + 7
    return value | byte << shift


def signed(data):
    value = varint(data)
    return -(value + 1) // 2 if value % 2 else value // 2


def fixed(data, layout):
    return struct.unpack(layout, data.read(struct.calcsize(layout)))


def checksum(data):
    value = 0x811C9DC5
    for byte in data:
        value = (value ^ byte) * 0x01000193 % 2**32
    return value


class LatticeViewer:
    def __init__(self, client, **args):
        self.client, self.args = client, dict(format="lattice") | args
        self.etags, self.shown = {}, set()
        self.counts, self.sizes = Counter(), Counter()
        self.uncommitted = b""

    def move(self, *position, **changes):
        self.args["position"] = list(position)
        self.client.call("view", **self.args | changes)

    def apply(self, kind, key, data):
        if kind == "patch":
            assert fixed(data, "<I") == (self.etags[key] % 2**32,)
        if kind in ("put", "patch"):
            (self.etags[key],) = fixed(data, "<Q")
            data.read(varint(data))
        elif kind in ("air", "solid"):
            self.etags[key] = 1 if kind == "air" else 2
        assert key in self.etags
        if kind == "drop":
            del self.etags[key]
        (self.shown.discard if kind in ("hide", "drop") else self.shown.add)(key)

    def take(self, update):
        """Returns the commit, if the update ends in one."""
        data, commit = io.BytesIO(update["data"]), None
        self.uncommitted += update["data"]
        while first := data.read(1):
            assert commit is None
            start, kind, low = data.tell() - 1, KINDS[first[0] >> 4], first[0] & 15
            if kind == "commit":
                revision, (*position, _, check) = varint(data), fixed(data, "<4dI")
                etags = sum(self.etags[key] for key in self.shown)
                assert check == (etags + checksum(self.uncommitted[:-4])) % 2**32
                self.uncommitted = b""
                commit = dict(revision=revision, position=position, settled=bool(low))
            else:
                self.apply(kind, (low, signed(data), signed(data), signed(data)), data)
            self.counts[kind] += 1
            self.sizes[kind] += data.tell() - start
        return commit

    def settle(self, revision=0):
        """Returns how many operations of each kind came."""
        before = self.counts.copy()
        while True:
            commit = self.take(self.client.notification())
            if commit and commit["settled"] and commit["revision"] >= revision:
                if commit["position"] == self.args["position"]:
                    return self.counts - before
