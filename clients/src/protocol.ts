/** The protocol's arguments and results, named as on the wire. Lengths are metres. */

export type Vec3 = [x: number, y: number, z: number];
export type Role = "none" | "view" | "read" | "edit";

/** Beyond the daemon's codes: `disconnected` and `timed_out`. Later daemons may add more. */
export type ErrorCode =
  | "bad_request"
  | "unknown_method"
  | "unauthorized"
  | "too_large"
  | "busy"
  | "cancelled"
  | "expired"
  | "conflict"
  | "in_doubt"
  | "unavailable"
  | "internal"
  | "disconnected"
  | "timed_out"
  | (string & {});

export type WireError = [code: ErrorCode, message: string];

export class TerrainError extends Error {
  override readonly name = "TerrainError";

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export interface Info {
  protocol: number;
  version: string;
  role: Role;
  revision: number;
  epoch: string;
  cell_size: number;
  max_lod: number;
  transition_width: number;
  materials: Record<string, { id: number; color: Vec3 }>;
  limits: Record<string, number>;
  /** What the heightmap covers, if that is the source. */
  map?: Box;
  /** After a ticket: the token to use from now on. */
  token?: string;
}

/** The revision that a read answers from: at least one, or exactly one. */
export interface Moment {
  min_revision?: number;
  at_revision?: number;
}

export interface ChunkKey {
  lod: number;
  x: number;
  y: number;
  z: number;
}

export interface ChunkHead extends ChunkKey {
  mask: number;
  revision: number;
  vertices: number;
  triangles: number;
  etag: string;
}

interface Bodies {
  packed: Record<"positions" | "normals" | "materials" | "indices", Uint8Array>;
  meshopt: Record<"vertex_data" | "index_data", Uint8Array>;
  glb: { data: Uint8Array };
  agk: { data: Uint8Array };
}

export type Format = keyof Bodies;
export type Chunk<F extends Format = "packed"> = ChunkHead & Bodies[F] & { unchanged?: undefined };
export type UnchangedChunk = ChunkHead & { unchanged: true };

export interface ChunkArgs<F extends Format = "packed"> extends ChunkKey, Moment {
  mask?: number;
  format?: F;
}

export type Shape = { material?: string; blend?: number } & (
  | { kind: "sphere"; center: Vec3; radius: number }
  | { kind: "box"; center: Vec3; half_size: Vec3; rotation?: [...Vec3, w: number] }
  | { kind: "capsule" | "cylinder"; from: Vec3; to: Vec3; radius: number }
);

export interface Hit {
  t: number;
  position: Vec3;
  normal: Vec3;
  material: string;
  entering: boolean;
  /** Its place in `shapes`, when one of those was hit. */
  shape?: number;
}

export interface RayResults {
  first: { inside: boolean; hit: Hit | null };
  any: { blocked: boolean };
  spans: { spans: [t_in: number, t_out: number][] };
}

export type RayMode = keyof RayResults;

export interface RayOptions<M extends RayMode> extends Moment {
  mode?: M;
  t_min?: number;
  surface?: "mesh" | "field";
  /** They apply in order, after the terrain, for this query alone. */
  shapes?: (Shape & { op?: "add" | "subtract" | "intersect" })[];
  lod?: number;
}

export interface Ray {
  origin: Vec3;
  direction: Vec3;
  t_max: number;
}

export type RayRow = [...origin: Vec3, ...direction: Vec3, t_max: number];

export interface HeightArgs extends Moment {
  points: [x: number, z: number][];
  below?: number;
}

/** A sphere, or an upright capsule whose caps' middles are `half_height` from its centre. */
export interface SweepArgs extends Ray, Moment {
  radius: number;
  half_height?: number;
}

export type Brush = Shape &
  (
    | { op: "add" | "subtract" | "paint" }
    | { op: "smooth"; strength?: number }
    | { op: "flatten"; height?: number }
  );

export interface EditArgs {
  brushes: Brush[];
  /** An id applies once. Without one, the client makes one up, so that it can safely retry. */
  id?: string;
  tag?: string;
}

export interface EditResult {
  revision: number;
  /** Cubic metres by material. */
  removed: Record<string, number>;
  added: Record<string, number>;
}

export interface Box {
  min: Vec3;
  max: Vec3;
}

export interface Change extends Box {
  revision: number;
}

export interface LogArgs extends Partial<Box>, Moment {
  since?: number;
  tag?: string;
  /** Seconds since 1970. */
  from_time?: number;
  to_time?: number;
}

export interface LogEntry extends EditResult, Partial<Box> {
  time: number;
  id: string | null;
  tag: string | null;
  brushes: Brush[];
}

export interface ViewArgs<F extends Format = "packed"> {
  position: Vec3;
  radius: number;
  near?: number;
  format?: F;
  max_rate?: number;
}

export interface Update<F extends Format> {
  id: number;
  remove: [lod: number, x: number, y: number, z: number][];
  add: (Chunk<F> | UnchangedChunk)[];
  commit: boolean;
  error?: WireError;
  position: Vec3;
  revision: number;
  fine_radius: number;
  settled: boolean;
}
