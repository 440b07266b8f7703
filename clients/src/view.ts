import type { Assembler } from "./codec.js";
import {
  type Chunk,
  type ChunkKey,
  type CommitState,
  type Format,
  TerrainError,
  type Update,
  type Vec3,
  type ViewArgs,
} from "./protocol.js";
import type { Session, Subscription } from "./session.js";

export const keyOf = ({ lod, x, y, z }: ChunkKey): string => `${lod} ${x} ${y} ${z}`;

/** Drop the `removed` chunks and put in the `added` ones. A chunk that changed is in both. */
export interface Commit<F extends Format> {
  removed: Chunk<F>[];
  added: Chunk<F>[];
  /**
   * Those of `added` that the program has had before, with the same `etag`: in `have`, or as the
   * last mesh of a chunk that the view removed and still stores.
   */
  returning: Set<Chunk<F>>;
  position: Vec3;
  revision: number;
  /** All ground this near is at level 0. */
  fine_radius: number;
  /** Nothing more is coming for that position and revision. */
  settled: boolean;
}

export interface ViewHandlers<F extends Format> {
  onCommit(commit: Commit<F>): void;
  /**
   * The view rests until it is next moved. After `unavailable` it also goes on once the daemon can,
   * and after `unauthorized` once a newer token allows it.
   */
  onError?(error: TerrainError): void;
  /**
   * Chunks kept from before. Those that are still right come back as the same objects. Only in the
   * lattice format does the daemon send them again.
   */
  have?: Iterable<Chunk<F>>;
}

/** A view that fails this many times within the period stops restarting in the lattice format. */
const MOST_FAILURES = 4;
const FAILURE_PERIOD_MS = 60000;

/** With this many etags in `have`, the daemon goes straight to the finest levels. */
const RESUMING_ETAGS = 8;
const NO_ETAG = "0".repeat(16);

/** The chunks around a player. After a lost connection it resumes by itself. */
export class View<F extends Format> implements Subscription {
  /** The chunks at the last commit, by `keyOf`. They do not overlap, and have no crack. */
  readonly chunks = new Map<string, Chunk<F>>();

  private readonly id: number;
  /** The chunks that the next commit changes. Null means a removal. */
  private readonly staged = new Map<string, Chunk<F> | null>();
  /** Chunks to hand over again if their etags come. They are dropped when the view settles. */
  private readonly kept = new Map<string, Chunk<F>>();
  /** The world's `ground` at the last commit. */
  private ground?: string;
  /** The view rests, since the token does not allow it. */
  private isUnauthorized = false;
  /** The login's `renewals` when the view was last sent. */
  private renewalsTried = 0;

  /** The format that the daemon sends, once it has accepted the view on this connection. */
  private wireFormat?: Format;
  /** It exists from the daemon's first acceptance of `lattice` until that of another format. */
  private assembler?: Assembler;
  /** The assembler has failed, so lattice data means nothing until the daemon begins again. */
  private needsRestart = false;
  /** When the assembler failed, on this connection and within the period before the last failure. */
  private failures: number[] = [];

  /** This is internal: call `Client.view` instead. */
  constructor(
    private readonly session: Session,
    private args: ViewArgs<F>,
    private readonly handlers: ViewHandlers<F>,
  ) {
    this.id = session.nextId();
    this.ground = session.info.ground;
    for (const chunk of handlers.have ?? []) this.kept.set(chunk.etag, chunk);
  }

  async start(): Promise<void> {
    this.session.subscriptions.set(this.id, this);
    await this.send().catch((error: unknown) => {
      this.session.subscriptions.delete(this.id);
      throw error;
    });
  }

  /** Changes any argument but the format. If the daemon refuses, the view stays as it was. */
  async move(changes: Partial<Omit<ViewArgs<F>, "format">>): Promise<void> {
    const before = this.args;
    const moved = (this.args = { ...before, ...changes });
    await this.send().catch((error: unknown) => {
      if (this.args === moved) this.args = before;
      throw error;
    });
  }

  /** Ends the view, with one last commit that removes every chunk. */
  end(): Promise<void> {
    return this.move({ radius: 0 });
  }

  resume(): void {
    this.wireFormat = undefined;
    this.failures = [];
    if (this.isStale) this.free();
    this.resend();
  }

  wake(): void {
    if (this.isUnauthorized && this.renewalsTried !== this.session.login.renewals) this.resend();
  }

  free(): void {
    this.assembler?.destroy();
    this.assembler = undefined;
  }

  /**
   * Whether the chunks are of other ground. The view then loads as a new one does, coarse first, so
   * that they go soon. Even an equal etag keeps none, because the cell size may differ.
   */
  private get isStale(): boolean {
    const { ground } = this.session.info;
    return ground !== undefined && this.ground !== undefined && ground !== this.ground;
  }

  private rest(error: TerrainError): void {
    this.isUnauthorized = error.code === "unauthorized";
    // A newer token may have come since the view was sent.
    this.wake();
    this.handlers.onError?.(error);
  }

  notify(update: Update<F>): void {
    if (update.error) return this.rest(new TerrainError(...update.error));
    this.isUnauthorized = false;
    for (const [lod, x, y, z] of update.remove) this.staged.set(keyOf({ lod, x, y, z }), null);
    for (const chunk of update.add) {
      this.staged.set(keyOf(chunk), chunk.unchanged ? (this.kept.get(chunk.etag) ?? null) : chunk);
    }
    if (update.commit) this.commit(update);
  }

  take(data: Uint8Array): void {
    if (this.needsRestart) return;
    this.isUnauthorized = false;
    const assembly = this.assembler?.take(data) ?? "failed";
    if (assembly === "failed") return this.recover();
    if (assembly === "no commit") return;
    // The revision is inside the data, where the session cannot find it.
    this.session.see(assembly);
    const returning = new Set<string>();
    for (const key of assembly.removed) this.staged.set(keyOf(key), null);
    for (const { chunk, isReturning } of assembly.added) {
      this.staged.set(keyOf(chunk), this.kept.get(chunk.etag) ?? (chunk as unknown as Chunk<F>));
      if (isReturning) returning.add(chunk.etag);
    }
    this.commit(assembly, returning);
  }

  private recover(): void {
    const now = performance.now();
    this.failures = [...this.failures.filter((then) => now - then < FAILURE_PERIOD_MS), now];
    this.needsRestart = true;
    if (this.failures.length < MOST_FAILURES || this.args.format !== "lattice") this.resend();
    else this.rest(new TerrainError("internal", "the view's lattice data keeps failing to decode"));
  }

  private commit(state: CommitState, returningEtags?: Set<string>): void {
    const { position, revision, fine_radius, settled } = state;
    const removed: Chunk<F>[] = [];
    const added: Chunk<F>[] = [];
    const { isStale } = this;
    this.ground = this.session.info.ground;
    for (const [key, chunk] of this.staged) {
      const held = this.chunks.get(key);
      if (held?.etag === chunk?.etag && !isStale) continue;
      if (held) removed.push(held);
      if (chunk) added.push(chunk);
      if (chunk) this.chunks.set(key, chunk);
      else this.chunks.delete(key);
    }
    const returning = new Set(
      added.filter(({ etag }) => this.kept.has(etag) || returningEtags?.has(etag)),
    );
    this.staged.clear();
    if (settled) this.kept.clear();
    if (settled && this.args.radius === 0 && this.chunks.size === 0) {
      this.session.subscriptions.delete(this.id);
      this.free();
    }
    this.handlers.onCommit({ removed, added, returning, position, revision, fine_radius, settled });
  }

  private chooseFormat(): Format {
    const { format } = this.args;
    if (format === "lattice" && !this.session.codec) throw this.session.lackOfCodec();
    return (
      format ?? (this.session.codec && this.failures.length < MOST_FAILURES ? "lattice" : "packed")
    );
  }

  /** Whether the daemon begins from nothing by itself, if it now accepts the view in this format. */
  private beginsWith(format: Format): boolean {
    return !this.wireFormat || (format === "lattice") !== (this.wireFormat === "lattice");
  }

  /** The daemon has just begun from nothing but `have`. */
  private begin(format: Format): void {
    this.needsRestart = false;
    if (!this.session.subscriptions.has(this.id)) return;
    // An assembler knows what it has handed over, and removes what the daemon does not send again.
    if (format === "lattice" && this.assembler) return this.assembler.restart(this.session.info);
    this.free();
    if (format === "lattice")
      this.assembler = this.session.codec?.createAssembler(this.session.info);
    this.staged.clear();
    for (const key of this.chunks.keys()) this.staged.set(key, null);
  }

  /** In the lattice format, `have` names stored primaries, which finished meshes are not. */
  private listPrimaries(meshCount: number): string[] {
    const most = this.session.info.limits.view_chunks ?? Infinity;
    // On a live view, what is stored now may be gone when the daemon reads the request.
    const etags = (this.wireFormat ? undefined : this.assembler?.etags(most)) ?? [];
    // A program that has fine chunks should not be shown coarse ones on the way to them.
    while (etags.length < Math.min(meshCount, RESUMING_ETAGS)) etags.push(NO_ETAG);
    return etags;
  }

  private resend(): void {
    this.send().catch((error: TerrainError) => this.rest(error));
  }

  /** While the connection is down there is nothing to do: resuming sends the latest arguments. */
  private async send(): Promise<void> {
    if (this.session.state === "reconnecting") return;
    this.renewalsTried = this.session.login.renewals;
    const format = this.chooseFormat();
    const isLattice = format === "lattice";
    const restart = (isLattice && this.needsRestart) || undefined;
    const begins = restart ?? this.beginsWith(format);
    const offered = begins && !this.isStale ? [...this.kept.values(), ...this.chunks.values()] : [];
    const have = isLattice
      ? this.listPrimaries(offered.length)
      : [...new Set(offered.map(({ etag }) => etag))];
    const args = {
      ...this.args,
      id: this.id,
      format,
      keep: isLattice ? this.args.keep : undefined,
      restart,
      have: have.length > 0 ? have : undefined,
    };
    try {
      await this.session.callInOrder("view", args, () => {
        for (const chunk of offered) this.kept.set(chunk.etag, chunk);
        if (restart ?? this.beginsWith(format)) this.begin(format);
        this.wireFormat = format;
      });
    } catch (error) {
      if ((this.session.state as string) !== "reconnecting") throw error;
    }
  }
}
