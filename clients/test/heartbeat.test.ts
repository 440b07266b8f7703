import { buildSync } from "esbuild";
import assert from "node:assert/strict";
import { once } from "node:events";
import { createConnection, createServer } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inBrowser } from "./browser.js";
import { Daemon, PLANE, until } from "./daemon.js";

const down = { origin: [0, 10, 0], direction: [0, -1, 0], t_max: 100 };
/** Its reply has 180 KB, which the relay takes about two timeouts to pass. */
const heights = { points: Array(20000).fill([1, 1]) };
const heartbeatTimeoutMs = 1000;
const LONGER_MS = 1500;

/**
 * Passes the daemon's bytes at 100 KB/s, and closes a connection that is idle for `idleMs`.
 * `rewrite` may change the bytes.
 */
async function withRelay(daemon, { idleMs = 0, rewrite = (bytes) => bytes }, use) {
  const sockets = [];
  const relay = createServer((near) => {
    const far = createConnection(Number(daemon.address.split(":")[1]), "127.0.0.1");
    sockets.push(near, far);
    near.setTimeout(idleMs, () => near.destroy()).on("error", () => far.destroy());
    near.setNoDelay().pipe(far);
    async function carry() {
      for await (const received of far) {
        const bytes = rewrite(received);
        for (let at = 0; at < bytes.length; at += 2000) {
          near.write(bytes.subarray(at, at + 2000));
          await sleep(20);
        }
      }
    }
    carry().then(
      () => near.end(),
      () => near.destroy(),
    );
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  try {
    await use(`127.0.0.1:${relay.address().port}`);
  } finally {
    relay.close();
    sockets.forEach((socket) => socket.destroy());
  }
}

async function connectNoting(daemon, options = {}) {
  const states = [];
  const onState = (state) => states.push(state);
  return [await daemon.connect("edit", { heartbeatTimeoutMs, onState, ...options }), states];
}

test("a frozen daemon is left, and its calls are sent again", () =>
  Daemon.run(PLANE, async (daemon) => {
    const [client, states] = await connectNoting(daemon);
    const [patient] = await connectNoting(daemon, { heartbeatTimeoutMs: Infinity });
    await daemon.freeze();
    const unanswered = client.ray(down);
    await until(() => client.state === "reconnecting");
    assert.equal(patient.state, "connected");
    daemon.signal("SIGCONT");
    assert.equal((await unanswered).hit.t, 9.5);
    assert.deepEqual(states, ["connected", "reconnecting", "connected"]);
  }));

test("a slow link, a full queue and a paused program are no failure", () =>
  Daemon.run(PLANE, (daemon) =>
    withRelay(daemon, {}, async (address) => {
      const [slow, slowStates] = await connectNoting(daemon, { url: `tcp://${address}` });
      const [busy, busyStates] = await connectNoting(daemon);
      const waiting = Array.from({ length: 600 }, () => busy.ray({ ...down, min_revision: 1 }));
      await slow.height(heights);
      daemon.ctl("dig", "0,0,0", "--radius", "2");
      await Promise.all(waiting);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LONGER_MS);
      await sleep(50);
      assert.deepEqual([slowStates, busyStates], [["connected"], ["connected"]]);
    }),
  ));

test("a daemon that offers no heartbeats is not asked for any, and may be silent", () =>
  Daemon.run(PLANE, (daemon) => {
    const rewrite = (bytes) =>
      Buffer.from(bytes.toString("latin1").replace("heartbeat_ms", "something_ms"), "latin1");
    return withRelay(daemon, { rewrite }, async (address) => {
      const [client, states] = await connectNoting(daemon, { url: `tcp://${address}` });
      const greeting = client.bytesReceived;
      await sleep(LONGER_MS);
      assert.deepEqual([states, client.bytesReceived], [["connected"], greeting]);
    });
  }));

test("in a browser, a slow link and a proxy's idle limit pass, and a freeze is noticed", () =>
  Daemon.run(`${PLANE}[server]\ntimeout = 1\n`, (daemon) =>
    withRelay(daemon, { idleMs: 1200 }, (address) =>
      inBrowser(async (context) => {
        const page = await context.newPage();
        await page.goto(`http://${address}/missing`);
        const { outputFiles } = buildSync({
          entryPoints: ["src/index.ts"],
          bundle: true,
          globalName: "terrain",
          footer: { js: "globalThis.terrain = terrain;" },
          write: false,
        });
        await page.evaluate(outputFiles[0].text);
        const outcome = await page.evaluate(
          async ([url, heartbeatTimeoutMs, heights]) => {
            const states = [];
            const plain = new WebSocket(url);
            const onState = (state) => states.push(state);
            const client = await globalThis.terrain.connect({ url, heartbeatTimeoutMs, onState });
            const { length } = (await client.height(heights)).heights;
            return [length, states, plain.readyState === WebSocket.OPEN];
          },
          [`ws://${address}/rpc`, heartbeatTimeoutMs, heights],
        );
        assert.deepEqual(outcome, [heights.points.length, ["connected"], true]);

        // This one goes round the proxy, which would close the link first.
        await page.goto(`http://${daemon.address}/missing`);
        await page.evaluate(outputFiles[0].text);
        await page.evaluate(
          async ([url, heartbeatTimeoutMs]) => {
            globalThis.client = await globalThis.terrain.connect({ url, heartbeatTimeoutMs });
          },
          [`ws://${daemon.address}/rpc`, heartbeatTimeoutMs],
        );
        await daemon.freeze();
        await until(() => page.evaluate("client.state === 'reconnecting'"));
        daemon.signal("SIGCONT");
        await until(() => page.evaluate("client.state === 'connected'"));
      }),
    ),
  ));
