import {
  type Chunk,
  type ChunkKey,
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
  /** Chunks kept from before, which need not be sent again. */
  have?: Iterable<Chunk<F>>;
}

/** The chunks around a player. After a lost connection it resumes by itself. */
export class View<F extends Format> implements Subscription {
  /** The chunks at the last commit, by `keyOf`. They do not overlap, and have no crack. */
  readonly chunks = new Map<string, Chunk<F>>();

  private readonly id: number;
  /** The chunks that the next commit changes. Null means a removal. */
  private readonly staged = new Map<string, Chunk<F> | null>();
  /** Chunks that the daemon need not resend, by etag. They are dropped when the view settles. */
  private readonly kept = new Map<string, Chunk<F>>();
  /** The view rests, since the token does not allow it. */
  private isUnauthorized = false;
  /** The login's `renewals` when the view was last sent. */
  private renewalsTried = 0;

  /** This is internal: call `Client.view` instead. */
  constructor(
    private readonly session: Session,
    private args: ViewArgs<F>,
    private readonly handlers: ViewHandlers<F>,
  ) {
    this.id = session.nextId();
    for (const chunk of handlers.have ?? []) this.kept.set(chunk.etag, chunk);
  }

  async start(): Promise<void> {
    this.session.subscriptions.set(this.id, this);
    await this.send([...this.kept.keys()]).catch((error: unknown) => {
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
    // The daemon starts from nothing, so its first commit removes any chunk that it did not resend.
    this.staged.clear();
    for (const [key, chunk] of this.chunks) {
      this.staged.set(key, null);
      this.kept.set(chunk.etag, chunk);
    }
    this.send([...this.kept.keys()]).catch((error: TerrainError) => this.rest(error));
  }

  wake(): void {
    if (!this.isUnauthorized || this.renewalsTried === this.session.login.renewals) return;
    const have = this.kept.size > 0 ? [...this.kept.keys()] : undefined;
    this.send(have).catch((error: TerrainError) => this.rest(error));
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

  private commit({ position, revision, fine_radius, settled }: Update<F>): void {
    const removed: Chunk<F>[] = [];
    const added: Chunk<F>[] = [];
    for (const [key, chunk] of this.staged) {
      const held = this.chunks.get(key);
      if (held?.etag === chunk?.etag) continue;
      if (held) removed.push(held);
      if (chunk) added.push(chunk);
      if (chunk) this.chunks.set(key, chunk);
      else this.chunks.delete(key);
    }
    this.staged.clear();
    if (settled) this.kept.clear();
    if (settled && this.args.radius === 0 && this.chunks.size === 0) {
      this.session.subscriptions.delete(this.id);
    }
    this.handlers.onCommit({ removed, added, position, revision, fine_radius, settled });
  }

  /** While the connection is down there is nothing to do: resuming sends the latest arguments. */
  private async send(have?: string[]): Promise<void> {
    if (this.session.state === "reconnecting") return;
    this.renewalsTried = this.session.login.renewals;
    try {
      await this.session.call("view", { ...this.args, id: this.id, have });
    } catch (error) {
      if ((this.session.state as string) !== "reconnecting") throw error;
    }
  }
}
