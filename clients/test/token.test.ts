import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { once } from "node:events";
import { test } from "node:test";
import { decode, encode } from "@msgpack/msgpack";
import { buildSync } from "esbuild";
import { jwtVerify, SignJWT } from "jose";
import { type Client, connect } from "../src/node.js";
import { inBrowser } from "./browser.js";
import { Daemon, PLANE, until } from "./daemon.js";

const CLOSED = `${PLANE}[server]\nanonymous = none\n`;

const keyFile = (daemon: Daemon) => `${daemon.folder}/world.data/signing.key`;
const signingKey = (daemon: Daemon) =>
  new TextEncoder().encode(readFileSync(keyFile(daemon), "utf8").trim());

const sign = (daemon: Daemon, claims = {}) =>
  new SignJWT(claims)
    .setProtectedHeader({ alg: "HS256" })
    .setSubject("ada")
    .setIssuedAt()
    .setExpirationTime("1h")
    .sign(signingKey(daemon));

async function look(client: Client) {
  const seen = { settled: 0, changes: 0, errors: [] };
  await client.view(
    { position: [0, 5, 0], radius: 60 },
    {
      onCommit({ added, removed, settled }) {
        seen.changes += added.length + removed.length;
        seen.settled += Number(settled);
      },
      onError: (error) => seen.errors.push(error.code),
    },
  );
  await until(() => seen.settled);
  seen.settled = seen.changes = 0;
  return seen;
}

test("jose signs a token that works, and verifies a granted one", () =>
  Daemon.run(CLOSED, async (daemon) => {
    const token = await sign(daemon, { role: "read", max_radius: 70 });
    const { info } = await daemon.connect(undefined, { token });
    const { expires_in, ...player } = info.player;
    assert.equal(info.role, "read");
    assert.deepEqual(player, { subject: "ada", max_radius: 70, max_near: 128, max_views: 4 });
    assert.ok(expires_in > 3500 && expires_in <= 3600);

    const backend = await daemon.connect("edit");
    assert.equal(backend.info.player, undefined);
    const granted = await backend.grant({ subject: "Zoë", ttl: 60, max_views: 1 });
    const { payload } = await jwtVerify(granted.token, signingKey(daemon));
    assert.deepEqual([payload.sub, payload.max_views], ["Zoë", 1]);
    assert.ok(Math.abs(payload.exp - payload.iat - 60) <= 1);
    await backend.revoke({ subject: "Zoë" });
    await assert.rejects(daemon.connect(undefined, granted), /revoked/);
  }));

test("a token is renewed before it ends, though the backend fails once", () =>
  Daemon.run(CLOSED, async (daemon) => {
    const backend = await daemon.connect("edit");
    const states = [];
    let asks = 0;
    const token = async () => {
      if (++asks === 2) throw new Error("the backend is down");
      return (await backend.grant({ subject: "ada", ttl: asks === 1 ? 6 : 2 })).token;
    };
    const seen = await look(
      await daemon.connect(undefined, { token, onState: (state) => states.push(state) }),
    );
    await until(() => asks === 4);
    assert.deepEqual([states, seen], [["connected"], { settled: 0, changes: 0, errors: [] }]);
  }));

test("a fresh token is fetched after the key changes, with a view or without", () =>
  Daemon.run(CLOSED, async (daemon) => {
    const token = () => sign(daemon, { role: "read" });
    const seen = await look(await daemon.connect(undefined, { token }));
    const idle = await daemon.connect(undefined, { token });
    writeFileSync(keyFile(daemon), "another key of more than thirty-two characters");
    daemon.signal("SIGHUP");
    await until(() => seen.settled);
    assert.deepEqual([seen.changes, seen.errors], [0, []]);
    await assert.rejects(idle.stats(), { code: "unauthorized" });
    await until(() => idle.stats().catch(() => false));
  }));

test("a banned player is told so, and stops asking", () =>
  Daemon.run(CLOSED, async (daemon) => {
    const old = await sign(daemon);
    let [stubbornAsks, refusedAsks] = [0, 0];
    const stubborn = () => (stubbornAsks++, old);
    const refused = () => (refusedAsks++ ? Promise.reject(new Error("banned")) : old);
    const errors = [];
    const onState = (state, error) => state === "closed" && errors.push(error);
    for (const token of [old, stubborn, refused])
      await look(await daemon.connect(undefined, { token, onState, timeoutMs: 2000 }));
    daemon.ctl("revoke", "ada");
    await until(() => errors.length === 3);
    for (const error of errors) assert.match(`${error.code} ${error}`, /^unauthorized .*revoked/);
    assert.deepEqual([stubbornAsks, refusedAsks], [3, 3]);
  }));

test("a resting view goes on after a newer token, and a reconnect uses the newest", () =>
  Daemon.run(CLOSED, async (daemon) => {
    const wide = await sign(daemon);
    const narrow = await sign(daemon, { max_radius: 10 });
    const client = await daemon.connect(undefined, { token: wide });
    const seen = await look(client);
    await assert.rejects(client.setToken("wrong"), { code: "unauthorized" });
    await Promise.all([client.setToken(narrow), client.setToken(wide)]);
    await until(() => seen.settled);

    seen.errors = [];
    await client.setToken(narrow);
    await until(() => seen.errors.length === 1);
    await daemon.kill();
    await daemon.start();
    await until(() => seen.errors.length === 2);
    seen.settled = 0;
    await client.setToken(wide);
    await until(() => seen.settled);
    assert.deepEqual([seen.changes, seen.errors], [0, ["unauthorized", "unauthorized"]]);
  }));

test("a full daemon is tried again", () =>
  Daemon.run(PLANE, async (daemon) => {
    const { info } = await daemon.connect();
    let hellos = 0;
    const server = createServer((socket) =>
      socket.once("data", (bytes) => {
        const id = decode(bytes)[1];
        const isFull = ++hellos === 2 || hellos === 3;
        socket.write(encode(isFull ? [1, id, ["busy", "full"], null] : [1, id, null, info]));
        if (hellos === 1) socket.end();
      }),
    ).listen(0, "127.0.0.1");
    await once(server, "listening");
    const client = await connect({ url: `tcp://127.0.0.1:${server.address()["port"]}` });
    await until(() => (hellos === 4 && client.state === "connected") || client.state === "closed");
    const { state } = client;
    client.close();
    server.close();
    assert.equal(state, "connected");
  }));

test("in a browser, a low rate does not drop the link", () =>
  Daemon.run(CLOSED, (daemon) =>
    inBrowser(async (context) => {
      const page = await context.newPage();
      await page.goto(`http://${daemon.address}/missing`);
      const { outputFiles } = buildSync({
        entryPoints: ["src/index.ts"],
        bundle: true,
        globalName: "terrain",
        footer: { js: "globalThis.terrain = terrain;" },
        write: false,
      });
      await page.evaluate(outputFiles[0].text);
      const states = await page.evaluate(
        async ([url, token]) => {
          const states = [];
          const onState = (state) => states.push(state);
          const options = { url, token, heartbeatTimeoutMs: 1000, onState };
          const client = await globalThis.terrain.connect(options);
          client.chunk({ lod: 0, x: 0, y: 0, z: 0 }).catch(() => undefined);
          await new Promise((resolve) => setTimeout(resolve, 3000));
          return states;
        },
        [`ws://${daemon.address}/rpc`, await sign(daemon, { max_rate: 700 })],
      );
      assert.deepEqual(states, ["connected"]);
    }),
  ));
