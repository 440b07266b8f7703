import { MeshoptDecoder } from "meshoptimizer/decoder";
import type { Chunk, ChunkKey, Vec3 } from "./protocol.js";

/** A chunk's triangles, ready for a GPU. */
export interface Mesh {
  /** Three numbers for each vertex, from 0 to 32768: see `placementOf`. */
  positions: Uint16Array;
  /** A unit vector for each vertex. */
  normals: Float32Array;
  /** A material id for each vertex. */
  materials: Uint8Array;
  /** Three for each triangle, counter-clockwise when seen from the air. */
  indices: Uint16Array | Uint32Array;
}

/**
 * `decodeMesh` works once this has resolved, as it has when a client is connected. Where WebAssembly
 * cannot run, it still resolves, and only `meshopt` does not decode.
 */
export const decoderReady: Promise<void> = Promise.resolve(MeshoptDecoder.ready).catch(() => {});

const MESHOPT_STRIDE = 12;

/** In metres, a vertex is at `corner + position · unit`. */
export function placementOf(key: ChunkKey, cellSize: number): { corner: Vec3; unit: number } {
  const size = 32 * cellSize * 2 ** key.lod;
  return { corner: [key.x * size, key.y * size, key.z * size], unit: size / 32768 };
}

function decodeNormals(octahedral: DataView, stride: number, count: number): Float32Array {
  const normals = new Float32Array(3 * count);
  for (let i = 0; i < count; i++) {
    let x = octahedral.getInt8(i * stride) / 127;
    let y = octahedral.getInt8(i * stride + 1) / 127;
    const z = 1 - Math.abs(x) - Math.abs(y);
    if (z < 0) {
      x += x < 0 ? -z : z;
      y += y < 0 ? -z : z;
    }
    const length = Math.sqrt(x * x + y * y + z * z);
    normals[3 * i] = x / length;
    normals[3 * i + 1] = y / length;
    normals[3 * i + 2] = z / length;
  }
  return normals;
}

/** Copies the bytes, because they may lie at any offset and wider arrays need alignment. */
const aligned = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

const indicesIn = (bytes: ArrayBuffer, vertices: number): Uint16Array | Uint32Array =>
  vertices > 0xffff ? new Uint32Array(bytes) : new Uint16Array(bytes);

function decodeMeshopt(chunk: Chunk<"meshopt">): Mesh {
  const count = chunk.vertices;
  const indexWidth = count > 0xffff ? 4 : 2;
  const vertices = new Uint8Array(count * MESHOPT_STRIDE);
  const indices = new Uint8Array(3 * chunk.triangles * indexWidth);
  if (count > 0) {
    MeshoptDecoder.decodeVertexBuffer(vertices, count, MESHOPT_STRIDE, chunk.vertex_data);
    MeshoptDecoder.decodeIndexBuffer(indices, 3 * chunk.triangles, indexWidth, chunk.index_data);
  }
  const fields = new DataView(vertices.buffer);
  const positions = new Uint16Array(3 * count);
  const materials = new Uint8Array(count);
  for (let i = 0; i < count; i++) {
    for (let axis = 0; axis < 3; axis++) {
      positions[3 * i + axis] = fields.getUint16(i * MESHOPT_STRIDE + 2 * axis, true);
    }
    materials[i] = fields.getUint8(i * MESHOPT_STRIDE + 8);
  }
  const normals = decodeNormals(new DataView(vertices.buffer, count && 6), MESHOPT_STRIDE, count);
  return { positions, normals, materials, indices: indicesIn(indices.buffer, count) };
}

export function decodeMesh(chunk: Chunk<"packed"> | Chunk<"meshopt">): Mesh {
  if ("vertex_data" in chunk) return decodeMeshopt(chunk);
  return {
    positions: new Uint16Array(aligned(chunk.positions)),
    normals: decodeNormals(new DataView(aligned(chunk.normals)), 2, chunk.vertices),
    materials: new Uint8Array(chunk.materials),
    indices: indicesIn(aligned(chunk.indices), chunk.vertices),
  };
}
