import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createConnection, createServer } from "node:net";
import { test } from "node:test";
import type { Brush, LogEntry } from "../src/node.js";
import { Daemon, PLANE } from "./daemon.js";

const dig: Brush = { op: "subtract", kind: "sphere", center: [0, 0, 0], radius: 4 };

test("rules, pieces, copies, reverts and prunes", () =>
  Daemon.run(PLANE, async (daemon) => {
    const client = await daemon.connect("edit");
    const trial = await client.edit({ brushes: [{ ...dig, only: ["dirt"] }], dry_run: true });
    assert.deepEqual([trial.revision, Object.keys(trial.removed)], [0, ["dirt"]]);

    const { data } = await client.copy({ min: [0, -6, 0], max: [2, 0, 2] });
    await client.edit({ brushes: [{ op: "paste", data, at: [0, 20, 0] }], tag: "ann" });
    const cut: Brush = { op: "subtract", kind: "box", center: [0, 22, 0], half_size: [4, 0.5, 4] };
    const { pieces = [] } = await client.edit({ brushes: [cut], loose: 50, tag: "ann" });
    assert.equal(pieces.length, 2);
    for (const { mesh } of pieces) assert.equal(mesh?.indices.length, 12 * (mesh?.triangles ?? 0));

    const undone = await client.revert({ of: { revisions: [2] } });
    assert.deepEqual(undone.added, { rock: 12, dirt: 12 });
    const entries: LogEntry[] = [];
    for await (const entry of client.log()) entries.push(entry);
    assert.equal(entries[0]?.brushes[0]?.kind, undefined);
    assert.equal(entries[1]?.pieces?.length, 2);
    assert.deepEqual(entries[2]?.of, { revisions: [2] });

    assert.deepEqual(await client.prune({ before: 3 }), { first: 3 });
    await assert.rejects(client.revert({ of: { since: 0 } }), { code: "expired" });
  }));

test("a revert whose reply is lost applies once", () =>
  Daemon.run(PLANE, async (daemon) => {
    let losesReply = false;
    const proxy = createServer((near) => {
      const far = createConnection(Number(daemon.address.split(":")[1]), "127.0.0.1");
      near.pipe(far);
      near.on("error", () => far.destroy());
      far.on("error", () => near.destroy());
      far.on("data", (bytes) => {
        if (!losesReply || !bytes.includes("added")) return void near.write(bytes);
        losesReply = false;
        near.destroy();
        far.destroy();
      });
    });
    await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
    const url = `tcp://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    const client = await daemon.connect("edit", { url });
    const { removed } = await client.edit({ brushes: [dig], tag: "ann" });

    losesReply = true;
    const undone = await client.revert({ of: { tag: "ann" } });
    assert.equal(losesReply, false);
    assert.deepEqual(undone, { revision: 2, removed: {}, added: removed });
    assert.equal((await client.hello()).revision, 2);
    proxy.close();
  }));
