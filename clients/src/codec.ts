/** The lattice format's codec, which is the daemon's own C, run as WebAssembly. */
import type { Chunk, ChunkHead, ChunkKey, CommitState, Info } from "./protocol.js";
import { WASM_BASE64 } from "./wasm-bytes.js";

type Pointer = number;

/** wasm/exports.c documents these, and the records that they point to. */
interface Exports {
  memory: WebAssembly.Memory;
  version(): number;
  allocate(size: number): Pointer;
  deallocate(memory: Pointer): void;
  decode_chunk(data: Pointer, size: number, ...keyAndMask: number[]): Pointer;
  view_create(width: number): Pointer;
  view_destroy(view: Pointer): void;
  view_restart(view: Pointer, width: number): void;
  view_list_etags(view: Pointer, etags: Pointer, room: number): number;
  view_take(view: Pointer, data: Pointer, size: number): number;
  last_commit(): Pointer;
  last_commit_chunk(index: number): Pointer;
  release(view: Pointer): void;
}

/** What a commit changes. A chunk in `added` replaces any with its key. */
export interface Assembly extends CommitState {
  removed: ChunkKey[];
  added: { chunk: Chunk; isReturning: boolean }[];
}

const CELL_UNITS = 1024;
const LATTICE_OK = 0;

const widthOf = (info: Info): number => Math.round(info.transition_width * CELL_UNITS);

/** The view lasts only until the next call, which may grow the memory. */
const viewAt = (wasm: Exports, at: Pointer): DataView => new DataView(wasm.memory.buffer, at >>> 0);

const etagAt = (record: DataView, offset: number): string =>
  record.getBigUint64(offset, true).toString(16).padStart(16, "0");

function withArrays(head: ChunkHead, arrays: Uint8Array): Chunk {
  const { vertices } = head;
  const positionsAt = arrays.length - 9 * vertices;
  return {
    ...head,
    positions: arrays.subarray(positionsAt, positionsAt + 6 * vertices),
    normals: arrays.subarray(positionsAt + 6 * vertices, positionsAt + 8 * vertices),
    materials: arrays.subarray(positionsAt + 8 * vertices),
    indices: arrays.subarray(0, positionsAt),
  };
}

/** Copies a `ChunkRecord` out of the module's memory. */
function readChunk(record: DataView, revision: number): { chunk: Chunk; isReturning: boolean } {
  const word = (offset: number): number => record.getInt32(offset, true);
  const head = {
    lod: word(8),
    x: word(12),
    y: word(16),
    z: word(20),
    mask: word(24),
    revision,
    vertices: word(32),
    triangles: word(36),
    etag: etagAt(record, 0),
  };
  const arrays = new Uint8Array(record.buffer, word(40) >>> 0, word(44)).slice();
  return { chunk: withArrays(head, arrays), isReturning: word(28) !== 0 };
}

/** Lends a copy of the bytes in the module's memory. Gives undefined if there is no room. */
function lend<T>(wasm: Exports, data: Uint8Array, use: (at: Pointer) => T): T | undefined {
  const at = wasm.allocate(data.length + 1);
  if (!at) return undefined;
  new Uint8Array(wasm.memory.buffer).set(data, at >>> 0);
  const result = use(at);
  wasm.deallocate(at);
  return result;
}

/** The primaries that one view stores. Its owner must call `destroy`. */
export class Assembler {
  constructor(
    private readonly wasm: Exports,
    private readonly view: Pointer,
  ) {}

  destroy(): void {
    this.wasm.view_destroy(this.view);
  }

  /** The daemon begins the view from nothing but `have`. */
  restart(info: Info): void {
    this.wasm.view_restart(this.view, widthOf(info));
  }

  /** The etags of the stored primaries, for `have`. */
  etags(most: number): string[] {
    const { wasm, view } = this;
    const count = Math.min(wasm.view_list_etags(view, 0, 0), most);
    const list = (at: Pointer): string[] => {
      wasm.view_list_etags(view, at, count);
      const etags = viewAt(wasm, at);
      return Array.from({ length: count }, (_, i) => etagAt(etags, 8 * i));
    };
    return lend(wasm, new Uint8Array(8 * count), list) ?? [];
  }

  /** Takes a notification's `data`. After "failed", the view must be restarted. */
  take(data: Uint8Array): Assembly | "no commit" | "failed" {
    const { wasm, view } = this;
    if (lend(wasm, data, (at) => wasm.view_take(view, at, data.length)) !== LATTICE_OK)
      return "failed";
    const at = wasm.last_commit();
    if (!at) return "no commit";
    const record = viewAt(wasm, at);
    const number = (index: number): number => record.getFloat64(8 * index, true);
    const assembly: Assembly = {
      position: [number(0), number(1), number(2)],
      revision: number(3),
      fine_radius: number(4),
      settled: record.getUint32(40, true) !== 0,
      removed: [],
      added: [],
    };
    for (let i = 0, count = record.getUint32(44, true); i < count; i++) {
      const made = readChunk(viewAt(wasm, wasm.last_commit_chunk(i)), assembly.revision);
      if (made.chunk.triangles > 0) assembly.added.push(made);
      else assembly.removed.push(made.chunk);
    }
    wasm.release(view);
    return assembly;
  }
}

let compiled: Promise<WebAssembly.Module> | undefined;

/** One instance of the module. Its memory goes back to the system once nothing refers to it. */
export class Codec {
  private constructor(private readonly wasm: Exports) {}

  /** Gives undefined where WebAssembly cannot run, as on a page whose policy forbids it. */
  static async load(): Promise<Codec | undefined> {
    try {
      compiled ??= WebAssembly.compile(Uint8Array.from(atob(WASM_BASE64), (c) => c.charCodeAt(0)));
      const instance = await WebAssembly.instantiate(await compiled);
      return new Codec(instance.exports as unknown as Exports);
    } catch {
      return undefined;
    }
  }

  get version(): number {
    return this.wasm.version();
  }

  get memoryBytes(): number {
    return this.wasm.memory.buffer.byteLength;
  }

  /** Gives the chunk of `packed`, with the etag of the mesh that was made, or undefined on failure. */
  decode(head: ChunkHead, data: Uint8Array): Chunk | undefined {
    if (head.triangles === 0) return withArrays(head, new Uint8Array());
    const { wasm } = this;
    const { lod, x, y, z, mask, revision } = head;
    const at = lend(wasm, data, (at) => wasm.decode_chunk(at, data.length, lod, x, y, z, mask));
    const chunk = at ? readChunk(viewAt(wasm, at), revision).chunk : undefined;
    wasm.release(0);
    return chunk;
  }

  /** Gives undefined when out of memory. */
  createAssembler(info: Info): Assembler | undefined {
    const view = this.wasm.view_create(widthOf(info));
    return view ? new Assembler(this.wasm, view) : undefined;
  }
}
