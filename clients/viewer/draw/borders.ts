/** Softens the borders between materials, which would otherwise show the steps of the lattice. */
import type { Mesh } from "../../src/index.js";

const CHUNK_UNITS = 32768;
/** This is under a half, so that each vertex still shows mostly its own material. */
const MOST_SHARE = 0.47;

/** Returns a bit for each axis along which a vertex lies on a face of its chunk. */
function facesOf({ positions, materials }: Mesh): Uint8Array {
  const isOn = (index: number): number => Number((positions[index] ?? 1) % CHUNK_UNITS === 0);
  return materials.map((_, i) => isOn(3 * i) | (isOn(3 * i + 1) << 1) | (isOn(3 * i + 2) << 2));
}

/**
 * Returns three bytes for each vertex: its material, another that its neighbours have, and that
 * one's share of its colour, out of 255. A vertex on a face counts only its neighbours on that face.
 * The next chunk has those too, so the two agree.
 */
export function blendMaterials(mesh: Mesh): Uint8Array {
  const { materials, indices } = mesh;
  const faces = facesOf(mesh);
  const blends = new Uint8Array(3 * materials.length);
  const neighbours = new Uint8Array(materials.length);
  const strangers = new Uint8Array(materials.length);
  const meet = (vertex: number, other: number): void => {
    if ((faces[vertex] ?? 0) & ~(faces[other] ?? 0)) return;
    neighbours[vertex] = (neighbours[vertex] ?? 0) + 1;
    if (materials[other] === materials[vertex]) return;
    strangers[vertex] = (strangers[vertex] ?? 0) + 1;
    blends[3 * vertex + 1] = Math.max(blends[3 * vertex + 1] ?? 0, materials[other] ?? 0);
  };
  indices.forEach((from, i) => {
    const to = indices[i % 3 === 2 ? i - 2 : i + 1] ?? from;
    meet(from, to);
    meet(to, from);
  });
  materials.forEach((material, vertex) => {
    const share = (strangers[vertex] ?? 0) / (neighbours[vertex] || 1);
    blends[3 * vertex] = material;
    blends[3 * vertex + 2] = 255 * Math.min(0.8 * share, MOST_SHARE);
  });
  return blends;
}
