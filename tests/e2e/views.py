"""A view's client, as the protocol describes one."""


def key_of(chunk):
    return chunk["lod"], chunk["x"], chunk["y"], chunk["z"]


def size_of(chunk):
    return sum(len(value) for value in chunk.values() if isinstance(value, bytes))


class Viewer:
    def __init__(self, client, **args):
        self.client, self.args = client, args
        self.held, self.staged = {}, {}
        self.received, self.resent = [], 0

    def move(self, *position, **changes):
        self.args |= dict(position=list(position)) | changes
        self.client.call("view", **self.args)
        self.args.pop("have", None)

    def commit(self):
        while True:
            update = self.client.notification()
            assert "error" not in update, update
            for key in update["remove"]:
                del self.staged[tuple(key)]
            for chunk in update["add"]:
                assert chunk["triangles"]
                self.resent += self.held.get(key_of(chunk), {}).get("etag") == chunk["etag"]
                self.staged[key_of(chunk)] = chunk
                self.received.append(chunk)
            if update["commit"]:
                self.held = dict(self.staged)
                return update

    def settle(self, revision=0):
        """Returns the chunks that came."""
        first = len(self.received)
        while True:
            update = self.commit()
            here = update["position"] == self.args["position"]
            if update["settled"] and here and update["revision"] >= revision:
                return self.received[first:]
