/**
 * tests/bench/lattice_node.py runs this, with a list of lattice chunks on the standard input. It
 * prints the mean microseconds from a chunk's data to its arrays in JavaScript, with its etag checked.
 */
import { decode } from "@msgpack/msgpack";
import assert from "node:assert/strict";
import { buffer } from "node:stream/consumers";
import { Codec } from "../src/codec.js";
import type { Chunk } from "../src/node.js";

const chunks = decode(await buffer(process.stdin)) as Chunk<"lattice">[];
const codec = await Codec.load();

function pass() {
  const began = performance.now();
  for (const chunk of chunks) assert.equal(codec.decode(chunk, chunk.data).etag, chunk.etag);
  return (1000 * (performance.now() - began)) / chunks.length;
}

// Node optimizes the module during the first pass.
pass();
console.log(pass());
