/** Draws the manual's pictures, those of docs/island.md from its own Lua. scripts/pictures runs it. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import type { Page } from "playwright-core";
import { holdFrames, inBrowser } from "./browser.js";
import { Daemon } from "./daemon.js";

const PICTURES = resolve("../docs/island");
const scratch = mkdtempSync(`${tmpdir()}/terraind-pictures-`);

const configOf = (world: string, recipe = resolve(`../configs/${world}.lua`)) =>
  readFileSync(`../configs/${world}.ini`, "utf8").replace(/^file = .*/m, () => `file = ${recipe}`);

/** Each example's config gives an address in a comment. */
const sightOf = (world: string) => /#(at=.*)/.exec(configOf(world))[1];

/** The island's config, with the recipe that a reader has after so many steps. */
function configAfter(steps: number): string {
  const blocks = readFileSync("../docs/island.md", "utf8").match(/(?<=```lua\n)[^`]*/g);
  const lines = blocks.slice(0, steps).join("").split("\n");
  const isReturn = (line: string) => line.startsWith("return ");
  const recipe = [...lines.filter((line) => !isReturn(line)), lines.findLast(isReturn)];
  writeFileSync(`${scratch}/island.lua`, recipe.join("\n"));
  return configOf("island", `${scratch}/island.lua`);
}

/** High up, the viewer asks for finer ground once it has seen how high it is. */
async function settle(page: Page) {
  await page.locator("#world[aria-busy=false]").waitFor();
  await page.waitForTimeout(2000);
  await page.locator("#world[aria-busy=false]").waitFor();
}

/** The default world's first sight, with the controls. */
const photographViewer = () =>
  Daemon.run("", (daemon) =>
    inBrowser(async (context) => {
      const page = await context.newPage();
      await page.setViewportSize({ width: 1280, height: 720 });
      await page.addInitScript(holdFrames);
      await page.goto(daemon.ctl("open", "--print").link);
      await page.click("#legend-title");
      await settle(page);
      await page.screenshot({ path: "../docs/viewer.jpg", quality: 88 });
    }),
  );

const photograph = (name: string, config: string, sight: string) =>
  Daemon.run(config, (daemon) =>
    inBrowser(async (context) => {
      const page = await context.newPage();
      await page.setViewportSize({ width: 1600, height: 900 });
      await page.addInitScript(holdFrames);
      await page.goto(`http://${daemon.address}/#${sight}`);
      await settle(page);
      await page
        .locator(".panel")
        .evaluateAll((all) => all.forEach((p) => (p.style.opacity = "0")));
      const flags = ["-resize", "50%", "-strip", "-quality", "82", "-sampling-factor", "4:4:4"];
      const input = await page.screenshot();
      execFileSync("convert", ["png:-", ...flags, `${PICTURES}/${name}.jpg`], { input });
    }),
  );

const slice = (name: string, config: string) =>
  Daemon.run(config, async (daemon) => {
    const line = ["--from", "0,50", "--to", "0,-500", "--heights", "-125,125"];
    daemon.ctl("map", `${PICTURES}/${name}.png`, ...line);
  });

const pictures: Record<string, (name: string) => Promise<void>> = {
  viewer: photographViewer,
  "1-coast": (name) => photograph(name, configAfter(1), sightOf("island")),
  "2-mountains": (name) => photograph(name, configAfter(2), sightOf("island")),
  "3-cliffs": (name) => photograph(name, configAfter(3), sightOf("island")),
  "4-biomes": (name) =>
    photograph(name, configAfter(4), "at=330,190,1080&look=-4,-10&radius=4500&near=200"),
  "5-caves": (name) => photograph(name, configAfter(5), "at=-30,52,-85&look=-20,4&near=160"),
  "6-ore": (name) => slice(name, configAfter(6)),
};
for (const world of ["island", "volcano", "planet", "sky"])
  pictures[world] = (name) => photograph(name, configOf(world), sightOf(world));

try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(pictures)) {
    if (!(name in pictures)) throw new Error(`no picture is named ${name}`);
    console.log(name);
    await pictures[name](name);
  }
} finally {
  rmSync(scratch, { recursive: true });
}
