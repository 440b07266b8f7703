import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { buildSync } from "esbuild";
import type { Page } from "playwright-core";
import { HEIGHT, inBrowser, WIDTH } from "./browser.js";
import { Daemon, PLANE, until } from "./daemon.js";

const LOOKING_DOWN = "at=0,30,0&look=0,-90&radius=120";

const shows = (page: Page, id: string, pattern: RegExp) =>
  until(async () => pattern.test(await page.textContent(`#${id}`)));

const middleOf = (page: Page) =>
  page.screenshot({ clip: { x: WIDTH / 2 - 30, y: HEIGHT / 2 - 30, width: 60, height: 60 } });

test("a player's link keeps to its bounds, and tells of a ban", () =>
  Daemon.run(`${PLANE}[server]\nanonymous = none\n`, (daemon) =>
    inBrowser(async (context) => {
      const bounds = ["--box", "500,0,500,600,30,600", "--max-radius", "100", "--max-near", "32"];
      const { token } = daemon.ctl("grant", "ada", ...bounds);
      const page = await context.newPage();
      await page.goto(`http://${daemon.address}/#token=${token}`);
      await shows(page, "status", /live, role view/);
      daemon.ctl("revoke", "ada");
      await shows(page, "notice", /revoked/);
    }),
  ));

test("a click digs, and a second tab sees the pit", () =>
  Daemon.run(PLANE, (daemon) =>
    inBrowser(async (context) => {
      const problems = [];
      const home = `http://${daemon.address}/`;
      context.on(
        "console",
        (message) => message.type() === "error" && problems.push(message.text()),
      );
      context.on("weberror", (error) => problems.push(error.error()));
      context.on(
        "request",
        (request) => request.url().startsWith(home) || problems.push(request.url()),
      );

      const [digger, onlooker] = [await context.newPage(), await context.newPage()];
      await digger.goto(`${daemon.ctl("open", "--print").link}&${LOOKING_DOWN}`);
      await onlooker.goto(`${home}#${LOOKING_DOWN}`);
      await shows(digger, "status", /live, role edit/);
      await shows(onlooker, "status", /live, role read/);
      assert.doesNotMatch(digger.url(), /token/);
      const flat = await middleOf(onlooker);

      await digger.mouse.click(WIDTH / 2, HEIGHT / 2);
      await shows(digger, "notice", /Dug .* of dirt/);
      await shows(onlooker, "revision", /^1$/);
      await until(async () => !flat.equals(await middleOf(onlooker)));
      await onlooker.mouse.click(WIDTH / 2, HEIGHT / 2);
      await shows(onlooker, "cursor", /^rock at -?0.0, -4.5, -?0.0$/);
      await shows(onlooker, "notice", /terrainctl open/);

      for (const key of ["f", "l"]) {
        const before = await middleOf(onlooker);
        await onlooker.keyboard.press(key);
        await until(async () => !before.equals(await middleOf(onlooker)));
      }
      await onlooker.close();
      await digger.reload();
      await shows(digger, "status", /live, role edit/);
      await digger.mouse.click(WIDTH / 2, HEIGHT / 2, { button: "right" });
      await shows(digger, "notice", /Built .* of rock/);
      await digger.keyboard.down("e");
      await shows(digger, "camera", /, [4-9]\d\.\d,/);
      assert.deepEqual(problems, []);
    }),
  ));

test("under --watch, the viewer shows each save from the same camera, and can still edit", () =>
  Daemon.run(
    PLANE,
    (daemon) =>
      inBrowser(async (context) => {
        const page = await context.newPage();
        await page.goto(`${daemon.ctl("open", "--print").link}&${LOOKING_DOWN}`);
        await shows(page, "status", /live, role edit/);
        await page.keyboard.down("e");
        await shows(page, "camera", /, [4-9]\d\.\d,/);
        await page.keyboard.up("e");
        await page.mouse.move(WIDTH / 2, HEIGHT / 2);
        await shows(page, "cursor", /^grass at -?0.0, 0.5,/);
        const [camera, green] = [await page.textContent("#camera"), await middleOf(page)];

        const gold = "[material.grass]\ncolor = 255 0 0\n[material.gold]\nid = 16\n";
        daemon.save(PLANE + gold);
        await shows(page, "material", /gold/);
        await until(async () => !green.equals(await middleOf(page)));
        daemon.save(PLANE.replace("0.5", "7.5"));
        await shows(page, "cursor", /^grass at -?0.0, 7.5,/);

        const loaded = page.waitForEvent("load");
        daemon.save(PLANE.replace("plane", "plane\ncell_size = 2"));
        await loaded;
        await shows(page, "status", /live, role edit/);
        await shows(page, "camera", new RegExp(`^${camera}$`));
        await page.mouse.click(WIDTH / 2, HEIGHT / 2);
        await shows(page, "notice", /Dug/);
      }),
    "--watch",
  ));

test("the viewer shows that a frozen daemon is lost, and goes on when it is back", () =>
  Daemon.run(PLANE, (daemon) =>
    inBrowser(async (context) => {
      const page = await context.newPage();
      await page.clock.install();
      await page.goto(`http://${daemon.address}/#${LOOKING_DOWN}`);
      await shows(page, "status", /live/);
      daemon.signal("SIGSTOP");
      await until(async () => {
        await page.clock.fastForward(2000);
        return (await page.textContent("#status")) === "reconnecting";
      });
      daemon.signal("SIGCONT");
      await shows(page, "status", /live/);
    }),
  ));

test("a page from another origin cannot reach the daemon", () =>
  Daemon.run(PLANE, (daemon) =>
    inBrowser(async (context) => {
      const site = createServer((_, response) => response.end("<p>elsewhere")).listen(
        0,
        "127.0.0.1",
      );
      await once(site, "listening");
      const page = await context.newPage();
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

test("a bundled page uses lattice, or packed if its policy forbids WebAssembly", async () => {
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
    inBrowser(async (context) => {
      const page = await context.newPage();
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
