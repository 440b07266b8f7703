/** The frozen vectors of proto/lattice/, through the WebAssembly module. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { Codec } from "../src/codec.js";
import { type Chunk, type ChunkHead, decodeMesh, type Info } from "../src/node.js";

const POINTS = 33;
const [PUT, PATCH, COMMIT] = [0x10, 0x20, 0x60];
const HEAD = { lod: 1, x: 0, y: 0, z: 0, mask: 0, triangles: 1 } as ChunkHead;

const codec = await Codec.load();
const read = (file: string) => readFileSync(`../proto/lattice/${file}`);
const zeros = (count: number): number[] => Array(count).fill(0);
const varint = (n: number): number[] => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >> 7)]);

/** Node 18 has no crc32(), but a gzip file has that sum in its trailer. */
const crc32 = (...parts: Uint8Array[]) =>
  gzipSync(Buffer.concat(parts)).subarray(-8).readUint32LE();

/** Only a view takes contours and patches. Every key and etag here is zero. */
function meshOf(contour: Buffer, patch?: Buffer): Chunk {
  const op = (kind: number, fields: number, data: Buffer) => [
    ...[kind, ...zeros(fields), ...varint(data.length)],
    ...data,
  ];
  const ops = [op(PUT, 11, contour), patch ? op(PATCH, 15, patch) : [], [COMMIT], zeros(33)].flat();
  const check = Buffer.alloc(4);
  check.writeInt32LE(ops.reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5));
  const assembler = codec.createAssembler({ transition_width: 0 } as Info);
  const { added } = assembler.take(Uint8Array.from([...ops, ...check]));
  assembler.destroy();
  return added[0].chunk;
}

/** A primary's vertices are its crossings. They give every sign, once the first is known. */
function contourSums(chunk: Chunk) {
  const { positions } = decodeMesh(chunk);
  const strides = [1, POINTS ** 2, POINTS];
  const crossed = strides.map(() => new Uint8Array(POINTS ** 3));
  const crossings = Buffer.alloc(5 * chunk.vertices);
  for (let i = 0; i < chunk.vertices; i++) {
    const place = positions.subarray(3 * i, 3 * i + 3);
    const axis = place.findIndex((units) => units % 1024 !== 0);
    crossed[axis][strides.reduce((sum, stride, a) => sum + stride * (place[a] >> 10), 0)] = 1;
    crossings.writeUint16LE((place[axis] % 1024) / 2, 5 * i);
    crossings.set([...chunk.normals.subarray(2 * i, 2 * i + 2), chunk.materials[i]], 5 * i + 2);
  }
  return [0, 1].map((first) => {
    const signs = new Uint8Array(POINTS ** 3).fill(first);
    for (let point = 1; point < signs.length; point++) {
      const axis = strides.findIndex((stride) => Math.floor(point / stride) % POINTS > 0);
      signs[point] = signs[point - strides[axis]] ^ crossed[axis][point - strides[axis]];
    }
    return crc32(signs, crossings);
  });
}

for (const vector of JSON.parse(String(read("vectors.json")))) {
  // A view has an op of its own for a contour with no crossing.
  if (vector.file === "air.bin") continue;
  test(`${vector.file} decodes`, () => {
    const data = read(vector.file);
    if (vector.kind === "chunk") {
      const { indices, positions, normals, materials } = codec.decode(HEAD, data);
      assert.equal(crc32(indices, positions, normals, materials), vector.crc32);
      assert.equal(codec.decode(HEAD, data.subarray(0, -1)), undefined);
    } else {
      const chunk = vector.old ? meshOf(read(vector.old), data) : meshOf(data);
      assert.ok(contourSums(chunk).includes(vector.crc32));
    }
  });
}
