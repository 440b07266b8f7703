/** The protocol's types. Those declared here replace generated ones that the library reshapes. */
import type * as Wire from "./messages.gen.js";

export * from "./messages.gen.js";

/** The library adds two codes to the daemon's. */
export type ErrorCode = Wire.ErrorCode | "disconnected" | "timed_out";

export class TerrainError extends Error {
  override readonly name = "TerrainError";

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** The library decodes `lattice` to the keys of `packed`. Only `Client.chunk` also gives `data`. */
export type Meshes = Omit<Wire.Meshes, "lattice"> & {
  lattice: Wire.PackedMesh & Partial<Wire.MeshFile>;
};

/** A chunk with its mesh. */
export type Chunk<F extends Wire.Format = "packed"> = Wire.ChunkHead &
  Meshes[F] & { unchanged?: undefined };

/** A chunk without its mesh, because the client holds its etag. */
export type UnchangedChunk = Wire.ChunkHead & { unchanged: true };

/** `Client.chunk` also takes an `etag`, which changes the type of its result. */
export type ChunkArgs<F extends Wire.Format = "packed"> = Omit<Wire.ChunkArgs<F>, "etag">;

/** The library supplies the other arguments. */
export type ViewArgs<F extends Wire.Format = "packed"> = Omit<
  Wire.ViewArgs<F>,
  "id" | "have" | "restart" | "min_revision"
>;

/** The keys of `CommitState` are present only when `commit` is true. */
export type Update<F extends Wire.Format> = Omit<Wire.Update<F>, "add"> &
  Wire.CommitState & { add: (Chunk<F> | UnchangedChunk)[] };

export type Change = Omit<Wire.Change, "id">;
