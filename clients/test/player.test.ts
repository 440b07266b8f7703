// One player of tests/e2e/outages_test.py. It digs until its input ends, and prints the results.
import assert from "node:assert/strict";
import { connect } from "../src/node.js";
import { until } from "./daemon.js";

const client = await connect({ url: process.env.URL, token: process.env.TOKEN });
let isOver = false;
process.stdin.on("end", () => (isOver = true)).resume();

let shown = 0;
const view = await client.view(
  { position: [0, 0, 0], radius: 100 },
  {
    onCommit({ revision }) {
      assert.ok(revision >= shown);
      shown = revision;
    },
  },
);
const results = {};
let latest = 0;
for (let i = 0; !isOver; i++) {
  const brush = {
    op: i % 2 ? "add" : "subtract",
    kind: "sphere",
    center: [i % 7, 0, 0],
    radius: 3,
  };
  try {
    const result = await client.edit({ brushes: [brush], id: `node ${i}` });
    assert.ok(result.revision > latest);
    latest = result.revision;
    results[`node ${i}`] = result;
  } catch (error) {
    // Such an edit was not applied, and the test fails if it is in the log.
    assert.equal(error.code, "unavailable", error.stack);
  }
  await new Promise((resolve) => setTimeout(resolve, 50));
}
await until(() => shown >= latest);
assert.ok(view.chunks.size > 0);
client.close();
console.log(JSON.stringify(results));
