import assert from "node:assert/strict";
import { test } from "node:test";
import { type Client, keyOf, type Vec3 } from "../src/node.js";
import { Daemon, until } from "./daemon.js";
import { Onlooker, plain } from "./onlooker.js";
import { Relay } from "./relay.js";

const KEYS = [
  { lod: 0, x: 0, y: -1, z: 0 },
  { lod: 2, x: -1, y: 0, z: -3, mask: 63 },
  { lod: 5, x: -6304, y: -1, z: 1875, mask: 9 },
  { lod: 0, x: 0, y: 99, z: 0 },
];
const HOME: Vec3 = [0, 0, 0];
const AWAY: Vec3 = [70, 0, 0];
const VIEW = { position: HOME, radius: 100, near: 16 };

type Scene = { daemon: Daemon; relay: Relay; client: Client; onlooker: Onlooker };

const relayed = (name: string, body: (scene: Scene) => Promise<void>) =>
  test(name, () =>
    Daemon.run("", async (daemon) => {
      const onlooker = new Onlooker(await daemon.connect(), VIEW.radius);
      await Relay.run(daemon, (relay, client) => body({ daemon, relay, client, onlooker }));
    }),
  );

const formatsOf = (relay: Relay, method: string) => relay.sent(method).map(({ format }) => format);
const truncate = (data: Uint8Array) => data.subarray(0, -1);

/** Cuts the connection, and waits until the view has settled on the next. */
async function reconnect({ relay, onlooker }: Scene, position = HOME) {
  const commits = onlooker.commits.length;
  relay.cut();
  await onlooker.settle(position, 0, commits);
}

relayed("a chunk travels as lattice, unless a format is named", async ({ relay, client }) => {
  for (const key of KEYS) {
    const packed = await client.chunk({ ...key, format: "packed" });
    assert.deepEqual(plain(await client.chunk(key)), plain(packed));
    const { data, ...named } = await client.chunk({ ...key, format: "lattice" });
    assert.deepEqual(plain(named), plain(packed));
    assert.equal(data.length > 0, packed.triangles > 0);
    assert.equal((await client.chunk({ ...key, etag: packed.etag })).unchanged, true);
  }
  assert.deepEqual(
    formatsOf(relay, "chunk"),
    KEYS.flatMap(() => ["packed", "lattice", "lattice", "lattice"]),
  );
});

relayed("a damaged chunk is fetched again in packed", async ({ relay, client }) => {
  const right = plain(await client.chunk(KEYS[1]));
  for (const place of [0, 0.1, 0.5, 0.9]) {
    relay.alter = (data) =>
      data.map((byte, i) => (i === Math.floor(place * data.length) ? ~byte : byte));
    assert.deepEqual(plain(await client.chunk(KEYS[1])), right);
  }
  relay.alter = truncate;
  await assert.rejects(client.chunk({ ...KEYS[1], format: "lattice" }), { code: "internal" });
});

relayed("a view follows daemons that have and lack this version", async (scene) => {
  const { relay, client, onlooker } = scene;
  await client.view({ ...VIEW, keep: 9 }, onlooker);
  await onlooker.settle(HOME);
  for (const lattice of [undefined, client.info.lattice, 999]) {
    relay.greet = (info) => ({ ...info, lattice });
    await reconnect(scene);
  }
  assert.deepEqual(formatsOf(relay, "view"), ["lattice", "packed", "lattice", "packed"]);
  assert.deepEqual(
    relay.sent("view").map(({ keep }) => keep),
    [9, undefined, 9, undefined],
  );
  await client.chunk(KEYS[0]);
  assert.deepEqual(formatsOf(relay, "chunk"), [undefined]);
  await assert.rejects(client.view({ ...VIEW, format: "lattice" }, onlooker), /version/);
  await assert.rejects(client.chunk({ ...KEYS[0], format: "lattice" }), /version/);
});

relayed("a view resumes on another daemon with what it stores", async (scene) => {
  const { relay, client, onlooker } = scene;
  await client.view(VIEW, onlooker);
  await onlooker.settle(HOME);
  const [firstLoad, commits] = [client.bytesReceived, onlooker.commits.length];
  await Daemon.run("", async (other) => {
    relay.daemon = other;
    await reconnect(scene);
  });
  assert.ok(client.bytesReceived - firstLoad < firstLoad / 10);
  assert.deepEqual(
    onlooker.commits.slice(commits).flatMap(({ added }) => added),
    [],
  );
});

for (const format of ["lattice", "packed"] as const) {
  relayed(`a view in ${format} resumes at the revision that it last showed`, async (scene) => {
    const { daemon, relay, client, onlooker } = scene;
    await client.view({ ...VIEW, format }, onlooker);
    await onlooker.settle(HOME);
    const brushes = [{ op: "add", kind: "sphere", center: HOME, radius: 3 }] as const;
    const { revision } = await (await daemon.connect("edit")).edit({ brushes });
    await onlooker.settle(HOME, revision);
    relay.greet = (info) => ({ ...info, revision: 0 }); // as a daemon that is behind says
    await reconnect(scene);
    assert.equal(relay.sent("view").at(-1).min_revision, revision);
  });
}

relayed("a program's own chunks come back as they are, in one commit", async (scene) => {
  const { daemon, client, onlooker } = scene;
  await client.view({ ...VIEW, format: "packed" }, onlooker);
  await onlooker.settle(HOME);
  const later = new Onlooker(await daemon.connect(), VIEW.radius, [...onlooker.drawn.values()]);
  await client.view(VIEW, later);
  await later.settle(HOME);
  const [{ added, returning, settled }] = later.commits;
  assert.deepEqual(
    [...returning],
    added.filter((chunk) => later.have.includes(chunk)),
  );
  assert.ok(settled && returning.size > added.length / 2);
  // The others have a finer neighbour that is empty, or that lies outside the radius.
  for (const chunk of added)
    assert.ok(returning.has(chunk) || onlooker.drawn.get(keyOf(chunk)).mask);
});

relayed("chunks that were left behind return", async ({ client, onlooker }) => {
  const view = await client.view(VIEW, onlooker);
  await onlooker.settle(HOME);
  await view.move({ position: AWAY });
  await onlooker.settle(AWAY);
  const commits = onlooker.commits.length;
  await view.move({ position: HOME });
  await onlooker.settle(HOME);
  assert.ok(onlooker.commits.slice(commits).some(({ returning }) => returning.size > 0));
});

relayed("a live view changes its format", async ({ client, onlooker }) => {
  const view = await client.view(VIEW, onlooker);
  await onlooker.settle(HOME);
  let x = 0;
  for (const formats of [["meshopt"], [undefined], ["packed", "lattice"], ["meshopt", undefined]]) {
    const move = (format) => view.move({ format, position: [(x += 15), 0, 0] } as object);
    await Promise.all(formats.map(move));
    await onlooker.settle([x, 0, 0]);
    assert.ok(view.chunks.size > 8);
    for (const chunk of view.chunks.values())
      assert.equal("vertex_data" in chunk, formats.at(-1) === "meshopt");
  }
});

relayed("a view that keeps failing goes on in packed", async ({ relay, client, onlooker }) => {
  relay.alter = truncate;
  await client.view(VIEW, onlooker);
  await onlooker.settle(HOME);
  assert.deepEqual(formatsOf(relay, "view"), [...Array(4).fill("lattice"), "packed"]);
});

relayed("a view that names lattice rests instead", async ({ relay, client, onlooker }) => {
  relay.alter = truncate;
  const view = await client.view({ ...VIEW, format: "lattice" }, onlooker);
  await until(() => onlooker.errors.length > 0);
  assert.equal(onlooker.errors.pop().code, "internal");
  assert.equal(relay.sent("view").length, 4);
  relay.alter = (data) => data;
  await view.move({ position: AWAY });
  await onlooker.settle(AWAY);
});

relayed("ended views leave no memory behind", async ({ relay, client }) => {
  const { codec } = client["session"];
  const sizes = [];
  for (let round = 0; round < 12; round++) {
    let isSettled = false;
    const view = await client.view(VIEW, { onCommit: ({ settled }) => (isSettled = settled) });
    await until(() => isSettled);
    // A damaged last commit must not keep a view from ending.
    if (round === 0) relay.alter = (data) => ((relay.alter = (same) => same), truncate(data));
    await view.end();
    await until(() => view.chunks.size === 0);
    sizes.push(codec.memoryBytes);
  }
  assert.ok(sizes.at(-1) - sizes[1] < 2 ** 20, `${sizes}`);
  client.close();
  assert.equal(client["session"].codec, undefined);
});
