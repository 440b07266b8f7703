import assert from "node:assert/strict";
import {
  type Chunk,
  type Client,
  type Commit,
  decodeMesh,
  keyOf,
  placementOf,
  type Vec3,
} from "../src/node.js";
import { until } from "./daemon.js";

const distance = (a: Vec3, b: Vec3) =>
  Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2);

/** Makes chunks comparable, whether their arrays are Buffers or not. */
export const plain = (chunk: object) =>
  Object.fromEntries(
    Object.entries(chunk).map(([key, value]) => [
      key,
      value instanceof Uint8Array ? Buffer.from(value) : value,
    ]),
  );

/** Each vertex's place in metres, which is exact for cells of 1 m. */
function placesOf(chunk: Chunk, positions: Uint16Array): Vec3[] {
  const { corner, unit } = placementOf(chunk, 1);
  const along = (vertex: number, axis: number) =>
    corner[axis] + unit * positions[3 * vertex + axis];
  return Array.from({ length: chunk.vertices }, (_, i) => [along(i, 0), along(i, 1), along(i, 2)]);
}

/** The corners of each triangle that only one of the two chunks has. */
function differenceOf(ours: Chunk, theirs: Chunk): Vec3[][] {
  const ids = new Map<string, number>();
  const unmatched = new Map<number, Vec3[]>();
  for (const chunk of [ours, theirs]) {
    const { positions, materials, indices } = decodeMesh(chunk);
    const places = placesOf(chunk, positions);
    const idOf = places.map((place, i) => {
      const vertex = `${place} ${chunk.normals[2 * i]} ${chunk.normals[2 * i + 1]} ${materials[i]}`;
      return ids.get(vertex) ?? ids.set(vertex, ids.size).size - 1;
    });
    for (let i = 0; i < indices.length; i += 3) {
      const [a, b, c] = [indices[i], indices[i + 1], indices[i + 2]];
      const triangle = (idOf[a] * 2 ** 17 + idOf[b]) * 2 ** 17 + idOf[c];
      if (!unmatched.delete(triangle)) unmatched.set(triangle, [places[a], places[b], places[c]]);
    }
  }
  return [...unmatched.values()];
}

/** The edges in the chunk's faces that have a triangle on only one side. */
function borderOf(chunk: Chunk) {
  const { positions, indices } = decodeMesh(chunk);
  const open = new Set<number>();
  const isOnFace = (vertex: number) =>
    [0, 1, 2].some((axis) => positions[3 * vertex + axis] % 32768 === 0);
  const onFace = Array.from({ length: chunk.vertices }, (_, vertex) => isOnFace(vertex));
  indices.forEach((from, i) => {
    const to = indices[i % 3 === 2 ? i - 2 : i + 1];
    if (!onFace[from] || !onFace[to]) return;
    if (!open.delete(to * chunk.vertices + from)) open.add(from * chunk.vertices + to);
  });
  const places = placesOf(chunk, positions);
  return [...open].map((edge) => {
    const ends = [places[Math.floor(edge / chunk.vertices)], places[edge % chunk.vertices]];
    const [from, to] = ends.map(String);
    return {
      ends,
      name: from < to ? `${from};${to}` : `${to};${from}`,
      turn: Number(from < to) - Number(to < from),
    };
  });
}

/** Applies a view's commits as a game would, and checks each against `chunk` in `packed`. */
export class Onlooker {
  readonly drawn = new Map<string, Chunk>();
  readonly commits: Commit<"packed">[] = [];
  readonly errors: Error[] = [];
  /** How many chunks were the same as `packed` in every byte. */
  exact = 0;

  private readonly checks: Promise<unknown>[] = [];
  private readonly served = new Map<string, Promise<Chunk>>();
  private readonly borders = new Map<string, ReturnType<typeof borderOf>>();
  private readonly differences = new Map<string, Vec3[][]>();
  private readonly seen = new Set<string>();
  private readonly compared = new WeakSet<Chunk>();

  constructor(
    private readonly reference: Client,
    private readonly radius: number,
    readonly have: Chunk[] = [],
  ) {
    for (const chunk of have) this.seen.add(chunk.etag);
  }

  get last() {
    return this.commits.at(-1);
  }

  onError = (error: Error) => void this.errors.push(error);

  onCommit = (commit: Commit<"packed">) => {
    this.commits.push(commit);
    this.checks.push(this.check(commit).catch(this.onError));
  };

  /** Waits for the view to settle there, and for every check so far. */
  async settle(position: Vec3, revision = 0, after = 0) {
    const isThere = () =>
      this.commits.length > after &&
      this.last.settled &&
      this.last.revision >= revision &&
      distance(this.last.position, position) === 0;
    await until(() => this.errors.length > 0 || isThere());
    await Promise.all(this.checks.splice(0));
    assert.ifError(this.errors[0]);
  }

  private async check({ removed, added, returning, position, revision }: Commit<"packed">) {
    for (const chunk of removed) {
      assert.equal(this.drawn.get(keyOf(chunk)), chunk);
      this.drawn.delete(keyOf(chunk));
    }
    for (const chunk of returning) assert.ok(added.includes(chunk) && this.seen.has(chunk.etag));
    for (const chunk of added) {
      assert.ok(!this.drawn.has(keyOf(chunk)));
      this.drawn.set(keyOf(chunk), chunk);
      this.seen.add(chunk.etag);
    }
    this.assertNoCrack(position);
    await Promise.all([...this.drawn.values()].map((c) => this.compare(c, position, revision)));
  }

  private assertNoCrack(position: Vec3) {
    const turns = new Map<string, number>();
    for (const chunk of this.drawn.values()) {
      if (!this.borders.has(chunk.etag)) this.borders.set(chunk.etag, borderOf(chunk));
      for (const { ends, name, turn } of this.borders.get(chunk.etag)) {
        if (ends.every((end) => distance(end, position) < this.radius))
          turns.set(name, (turns.get(name) ?? 0) + turn);
      }
    }
    for (const [name, sum] of turns) assert.equal(sum, 0, `the edge ${name} is open`);
  }

  private async compare(chunk: Chunk, position: Vec3, at_revision: number) {
    const { lod, x, y, z, mask } = chunk;
    const format = "vertex_data" in chunk ? "meshopt" : "packed";
    const name = `${keyOf(chunk)} ${mask} ${at_revision} ${format}`;
    if (!this.served.has(name))
      this.served.set(name, this.reference.chunk({ lod, x, y, z, mask, at_revision, format }));
    const served = await this.served.get(name);
    if (served.etag !== chunk.etag) {
      // At the rim, a chunk may lack transition cells that lie outside the radius.
      assert.ok(mask !== 0, `chunk ${name} differs`);
      const pair = chunk.etag + served.etag;
      if (!this.differences.has(pair)) this.differences.set(pair, differenceOf(chunk, served));
      for (const corners of this.differences.get(pair)) {
        const isOutside = corners.some((corner) => distance(corner, position) >= this.radius);
        assert.ok(isOutside, `chunk ${name} differs within the radius`);
      }
    } else if (!this.compared.has(chunk)) {
      this.compared.add(chunk);
      assert.deepEqual(plain(chunk), plain({ ...served, revision: chunk.revision }));
      this.exact++;
    }
  }
}
