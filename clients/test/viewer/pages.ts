/** Pages other than the viewer. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { it } from "node:test";
import { buildSync } from "esbuild";
import type { Browser, Page } from "playwright-core";
import { Daemon, PLANE } from "../daemon.js";
import { openPage } from "./tab.js";

export function testOtherPages(browser: Browser) {
  async function inPage(use: (page: Page) => Promise<void>) {
    const page = await openPage(browser);
    await use(page).finally(() => page.close());
  }

  it("a page from another origin cannot reach the daemon", () =>
    Daemon.run(PLANE, (daemon) =>
      inPage(async (page) => {
        const site = createServer((_, response) => response.end("<p>elsewhere")).listen(
          0,
          "127.0.0.1",
        );
        await once(site, "listening");
        await page.goto(`http://127.0.0.1:${site.address().port}/`);
        site.close();
        const opened = await page.evaluate(
          (url) =>
            new Promise((resolve) => {
              Object.assign(new WebSocket(url), {
                onopen: () => resolve(true),
                onclose: () => resolve(false),
              });
            }),
          `ws://${daemon.address}/rpc`,
        );
        assert.equal(opened, false);
      }),
    ));

  it("a bundled page uses lattice, or packed if its policy forbids WebAssembly", async () => {
    const contents = `
    import { connect, decodeMesh } from "./src/index.ts";
    window.load = async (url) => {
      const client = await connect({ url });
      const chunk = await client.chunk({ lod: 0, x: 0, y: 0, z: 0 });
      await new Promise((resolve) =>
        client.view({ position: [0, 0, 0], radius: 50 }, { onCommit: (c) => c.settled && resolve() }));
      return [decodeMesh(chunk).indices.length, client.bytesReceived];
    };`;
    const stdin = { contents, resolveDir: "." };
    const [script] = buildSync({ stdin, bundle: true, minify: true, write: false }).outputFiles;
    const site = createServer(({ url }, response) => {
      const allowed = url === "/allowing" ? "'wasm-unsafe-eval'" : "";
      response.setHeader("Content-Security-Policy", `script-src 'self' ${allowed}`);
      response.end(
        url === "/game.js" ? script.text : '<!doctype html><script src="game.js"></script>',
      );
    });
    await once(site.listen(0, "127.0.0.1").unref(), "listening");
    const origin = `http://127.0.0.1:${site.address().port}`;
    await Daemon.run(`${PLANE}[server]\nallowed_origins = ${origin}\n`, (daemon) =>
      inPage(async (page) => {
        const problems = [];
        page.on("pageerror", (error) => problems.push(error));
        const load = async (path: string) => {
          await page.goto(`${origin}/${path}`);
          return page.evaluate((url) => window.load(url), `ws://${daemon.address}/rpc`);
        };
        const [lattice, packed] = [await load("allowing"), await load("forbidding")];
        assert.deepEqual([lattice[0], packed[0], problems], [6 * 32 * 32, 6 * 32 * 32, []]);
        assert.ok(lattice[1] < packed[1] / 5);
      }),
    );
  });
}
