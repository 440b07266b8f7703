import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import validator from "gltf-validator";
import { Box3, Color } from "three";
import { GLTFLoader } from "three/examples/jsm/loaders/GLTFLoader.js";
import { decodeMesh, type Mesh } from "../src/node.js";
import { Daemon } from "./daemon.js";

const KEYS = [
  { lod: 0, x: 0, y: -1, z: 0 },
  { lod: 2, x: -1, y: 0, z: -3, mask: 63 },
  { lod: 5, x: -6304, y: -1, z: 1875, mask: 9 },
];

/** Every corner's attributes, whatever the order of vertices, of triangles and within a triangle. */
function trianglesOf({ positions, normals, materials, indices }: Mesh) {
  const corner = (i: number) =>
    `${positions.slice(3 * i, 3 * i + 3)} ${normals.slice(3 * i, 3 * i + 3)} ${materials[i]}`;
  const triangles = [];
  for (let i = 0; i < indices.length; i += 3) {
    const [a, b, c] = [...indices.slice(i, i + 3)].map(corner);
    triangles.push([`${a};${b};${c}`, `${b};${c};${a}`, `${c};${a};${b}`].sort()[0]);
  }
  return triangles.sort();
}

async function assertValid(glb: Uint8Array) {
  const { issues } = await validator.validateBytes(new Uint8Array(glb));
  assert.deepEqual(
    issues.messages.filter((message) => message.severity < 2),
    [],
  );
}

const load = async (glb: Uint8Array) =>
  (await new GLTFLoader().parseAsync(new Uint8Array(glb).buffer, "")).scene;

test("meshoptimizer decodes to the triangles of packed", () =>
  Daemon.run("", async (daemon) => {
    const client = await daemon.connect();
    for (const key of [...KEYS, { lod: 0, x: 0, y: 99, z: 0 }]) {
      const packed = await client.chunk(key);
      const compressed = await client.chunk({ ...key, format: "meshopt" });
      assert.equal(packed.triangles > 0, key.y < 99);
      assert.notEqual(compressed.etag, packed.etag);
      assert.deepEqual(trianglesOf(decodeMesh(compressed)), trianglesOf(decodeMesh(packed)));
    }
  }));

test("a glb is valid, and its node puts it in place", () =>
  Daemon.run("[world]\ncell_size = 0.7\n", async (daemon) => {
    const client = await daemon.connect();
    for (const key of KEYS) {
      const { data } = await client.chunk({ ...key, format: "glb" });
      await assertValid(data);
      const { min, max } = new Box3().setFromObject(await load(data));
      const size = 0.7 * 32 * 2 ** key.lod;
      assert.ok(min.x > key.x * size - 0.01 && max.x < (key.x + 1) * size + 0.01 && max.x > min.x);
    }
  }));

test("an exported region is valid, whole and coloured", () =>
  Daemon.run("[world]\nsource = plane\n", async (daemon) => {
    const path = `${daemon.folder}/region.glb`;
    const summary = daemon.ctl("export", path, "--radius", "200");
    await assertValid(readFileSync(path));
    const meshes = (await load(readFileSync(path))).children;
    const triangles = meshes.reduce((sum, mesh) => sum + mesh.geometry.index.count / 3, 0);
    assert.equal(triangles, summary.triangles);
    const color = new Color().fromBufferAttribute(meshes[0].geometry.attributes.color, 0);
    const { materials } = (await daemon.connect()).info;
    assert.equal(color.getStyle(), `rgb(${materials.grass.color})`);
  }));
