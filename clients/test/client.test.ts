import assert from "node:assert/strict";
import { cpSync, renameSync, rmSync } from "node:fs";
import { test } from "node:test";
import { type Brush, connect, keyOf, type Vec3 } from "../src/node.js";
import { Daemon, PLANE, until } from "./daemon.js";

const down = { origin: [0, 10, 0] as Vec3, direction: [0, -1, 0] as Vec3, t_max: 100 };
const dig = (x: number): Brush[] => [
  { op: "subtract", kind: "sphere", center: [x, 0, 0], radius: 4 },
];

test("every method answers", () =>
  Daemon.run(PLANE, async (daemon) => {
    const client = await daemon.connect("edit");
    assert.equal(client.info.materials.grass.id, 2);
    const chunk = await client.chunk({ lod: 0, x: 0, y: 0, z: 0 });
    assert.equal(
      (await client.chunk({ lod: 0, x: 0, y: 0, z: 0, etag: chunk.etag })).unchanged,
      true,
    );
    assert.equal((await client.ray(down)).hit.t, 9.5);
    const { results } = await client.rays({ rays: [[0, 9, 0, 0, 1, 0, 9]], mode: "any" });
    assert.deepEqual(results, [{ blocked: false }]);
    const shapes = [{ kind: "sphere", center: down.origin, radius: 1 }];
    assert.equal((await client.ray({ ...down, surface: "field", shapes })).hit.shape, 0);
    assert.deepEqual((await client.height({ points: [[3, 4]] })).heights, [0.5]);
    assert.deepEqual((await client.sample({ points: [[3, -4, 0]] })).solid, [true]);
    assert.equal((await client.sweep({ ...down, radius: 1 })).hit.t, 8.5);
    const bodies = [{ position: [0, 2, 0], radius: 1, motion: [1, -1, 0] }];
    assert.equal((await client.move({ bodies })).results[0].material, "grass");

    for (let x = 0; x < 120; x++) await client.edit({ brushes: dig(x * 10), tag: "ann" });
    assert.equal((await client.ray({ ...down, at_revision: 0 })).hit.t, 9.5);
    let entries = 0;
    for await (const entry of client.log({ tag: "ann" })) assert.equal(entry.revision, ++entries);
    assert.equal(entries, 120);
    const pieces = [];
    for await (const piece of client.backup()) pieces.push(piece);
    assert.equal(Buffer.concat(pieces).subarray(0, 6).toString(), "SQLite");
    assert.equal((await client.stats()).edits, 120);
    assert.equal((await client.hello()).revision, 120);
    assert.equal(
      (await daemon.connect(undefined, { token: await client.ticket() })).info.role,
      "edit",
    );
  }));

test("failures carry their codes", () =>
  Daemon.run(PLANE, async (daemon) => {
    const client = await daemon.connect();
    await assert.rejects(client.edit({ brushes: dig(0) }), { code: "unauthorized" });
    await assert.rejects(client.chunk({ lod: 99, x: 0, y: 0, z: 0 }), /lod/);
    await assert.rejects(daemon.connect(undefined, { token: "guess" }), { code: "unauthorized" });
    await assert.rejects(client.rays({ rays: Array(140000).fill(Array(7).fill(0.1)) }), {
      code: "too_large",
    });

    const abort = new AbortController();
    const waiting = client.ray({ ...down, min_revision: 1 }, { signal: abort.signal });
    abort.abort();
    await assert.rejects(waiting, { code: "cancelled" });
    await assert.rejects(client.ray({ ...down, min_revision: 1 }, { timeoutMs: 20 }), {
      code: "timed_out",
    });

    await daemon.kill();
    await assert.rejects(connect({ url: `tcp://${daemon.address}` }), { code: "disconnected" });
    client.close();
    await assert.rejects(client.stats(), { code: "disconnected" });
  }));

test("after a crash, calls are sent again, and a view and a watch resume", () =>
  Daemon.run(PLANE, async (daemon) => {
    const states = [];
    const client = await daemon.connect("edit", { onState: (state) => states.push(state) });
    const drawn = new Map();
    const heard = [];
    let last;
    const view = await client.view(
      { position: [0, 2, 0], radius: 500 },
      {
        onCommit(commit) {
          for (const chunk of commit.removed) assert.ok(drawn.delete(keyOf(chunk)));
          for (const chunk of commit.added) drawn.set(keyOf(chunk), chunk);
          last = commit;
        },
      },
    );
    const watch = await client.watch({ min: [-99, -9, -9], max: [99, 9, 9] }, (change) =>
      heard.push(change.revision),
    );
    await client.edit({ brushes: dig(0) });
    await until(() => last?.settled && last.revision === 1);
    const firstLoad = client.bytesReceived;

    await daemon.freeze();
    const unanswered = client.edit({ brushes: dig(20) });
    await daemon.kill();
    await until(() => client.state === "reconnecting");
    await view.move({ position: [1, 2, 0] });
    await daemon.start();
    assert.equal((await unanswered).revision, 2);
    await until(() => last.settled && last.revision === 2 && heard.length === 2);
    assert.deepEqual(states, ["connected", "reconnecting", "connected"]);
    assert.deepEqual(
      [heard, last.position],
      [
        [1, 2],
        [1, 2, 0],
      ],
    );
    // Much of what comes again is the reply to `hello`.
    assert.ok(client.bytesReceived - firstLoad < firstLoad / 4);

    assert.deepEqual(drawn, view.chunks);
    for (const { lod, x, y, z, mask, etag, positions } of drawn.values()) {
      assert.ok(positions && (await client.chunk({ lod, x, y, z, mask, etag })).unchanged);
    }
    await watch.stop();
    await view.end();
    await until(() => drawn.size === 0);
  }));

test("on a daemon that is behind, a read waits for the revision that the client has seen", () =>
  Daemon.run(PLANE, async (daemon) => {
    const data = `${daemon.folder}/world.data`;
    await daemon.kill();
    cpSync(data, `${data}.older`, { recursive: true });
    await daemon.start();
    const client = await daemon.connect("edit");
    await client.edit({ brushes: dig(0) });
    await daemon.kill();
    rmSync(data, { recursive: true });
    renameSync(`${data}.older`, data);
    await daemon.start();

    const asked = client.ray(down);
    const other = await daemon.connect("edit");
    await until(() => client.state === "connected" && client.info.revision === 0);
    await client.stats();
    await other.edit({ brushes: dig(0) });
    assert.equal((await asked).revision, 1);
  }));

test("after the ground is replaced, no edit and no chunk of the old one is left", async () => {
  for (const format of ["lattice", "packed"]) {
    await Daemon.run(PLANE, async (daemon) => {
      const client = await daemon.connect("edit");
      const added = [];
      const onCommit = (commit) => added.push(...commit.added.map(({ etag }) => etag));
      await client.view({ position: [22, 22, 22], radius: 2, format }, { onCommit });
      await until(() => added.length === 1);

      await daemon.kill();
      const brush = { op: "subtract", kind: "sphere", center: [0, 0, 0], radius: 3 };
      const refused = assert.rejects(client.edit({ brushes: [brush] }), { code: "conflict" });
      daemon.save("[world]\nsource = plane\ncell_size = 2\n[plane]\nheight = 1\n");
      await daemon.start();
      await refused;
      assert.equal((await client.hello()).revision, 0);
      // The mesh is the same, but it lies elsewhere.
      await until(() => added.length === 2);
      assert.equal(added[0], added[1]);
    });
  }
});
