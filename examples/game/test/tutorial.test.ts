import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { ROOT } from "./running.js";

const unindented = (code: string): string => `\n${code.replace(/^ +/gm, "")}`;

/** A block must be whole lines of the file that the last link to the game before it names. */
function strayBlocks(page: string): string[] {
  const blocks = [...page.matchAll(/^```(\w*)\n(.*?)^```/gms)];
  return blocks.flatMap(({ 1: language, 2: code = "", index }) => {
    if (language === "sh" || language === "text") return [];
    const file = [...page.slice(0, index).matchAll(/\]\(\.\.\/(examples\/game\/\S+\.\w+)\)/g)].at(
      -1,
    );
    const source = file ? readFileSync(`${ROOT}${file[1]}`, "utf8") : "";
    return unindented(source).includes(unindented(code)) ? [] : [code];
  });
}

const tutorial = readFileSync(`${ROOT}docs/tutorial.md`, "utf8");

test("the tutorial's code is the game's", () => assert.deepEqual(strayBlocks(tutorial), []));

test("a block that differs from its source is found", () =>
  assert.equal(strayBlocks(tutorial.replace('role: "view"', 'role: "read"')).length, 1));
