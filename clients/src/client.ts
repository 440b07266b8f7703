import { decoderReady } from "./mesh.js";
import type * as P from "./protocol.js";
import { type CallOptions, type Options, Session, type State } from "./session.js";
import type { Dialer } from "./transport.js";
import { View, type ViewHandlers } from "./view.js";
import { Watch } from "./watch.js";

/** What differs between browsers and Node. */
export interface Platform {
  dial: Dialer;
  randomId(): string;
}

interface Revised {
  revision: number;
}

/**
 * A connection to terraind. Calls fail with a `TerrainError`. When the connection is lost the
 * client reconnects, sends the unanswered calls again, and resumes its views and watches. No read
 * answers from an older revision than one that it has seen.
 */
export class Client {
  private constructor(
    private readonly session: Session,
    private readonly platform: Platform,
  ) {}

  /** Use `connect`. */
  static async open(options: Options, platform: Platform): Promise<Client> {
    const session = new Session(options, platform.dial);
    await Promise.all([session.open(), decoderReady]);
    return new Client(session, platform);
  }

  /** What the daemon said when the connection was last made. */
  get info(): P.Info {
    return this.session.info;
  }

  get state(): State {
    return this.session.state;
  }

  get bytesReceived(): number {
    return this.session.bytesReceived;
  }

  close(): void {
    this.session.close();
  }

  /** Asks again, as for the present revision. Every role may. */
  hello(options?: CallOptions): Promise<P.Info> {
    return this.session.call("hello", {}, options);
  }

  chunk<F extends P.Format = "packed">(
    args: P.ChunkArgs<F> & { etag: string },
    options?: CallOptions,
  ): Promise<P.Chunk<F> | P.UnchangedChunk>;
  chunk<F extends P.Format = "packed">(
    args: P.ChunkArgs<F>,
    options?: CallOptions,
  ): Promise<P.Chunk<F>>;
  chunk(args: P.ChunkArgs<P.Format>, options?: CallOptions): Promise<P.ChunkHead> {
    return this.session.call("chunk", args, options);
  }

  ray<M extends P.RayMode = "first">(
    args: P.Ray & P.RayOptions<M>,
    options?: CallOptions,
  ): Promise<Revised & P.RayResults[M]> {
    return this.session.call("ray", args, options);
  }

  rays<M extends P.RayMode = "first">(
    args: { rays: P.RayRow[] } & P.RayOptions<M>,
    options?: CallOptions,
  ): Promise<Revised & { results: (P.RayResults[M] | { error: P.WireError })[] }> {
    return this.session.call("rays", args, options);
  }

  /** The highest level-0 ground at or under `below`. */
  height(
    args: P.HeightArgs,
    options?: CallOptions,
  ): Promise<Revised & { heights: (number | null)[] }> {
    return this.session.call("height", args, options);
  }

  sample(
    args: { points: P.Vec3[] } & P.Moment,
    options?: CallOptions,
  ): Promise<Revised & { solid: boolean[]; materials: (string | null)[] }> {
    return this.session.call("sample", args, options);
  }

  sweep(args: P.SweepArgs, options?: CallOptions): Promise<Revised & P.RayResults["first"]> {
    return this.session.call("sweep", args, options);
  }

  /**
   * A result means that it is on disk. While that is in doubt it is sent again, by its id, until the
   * call times out as `in_doubt`. Any other error means that it was not applied.
   */
  edit(args: P.EditArgs, options?: CallOptions): Promise<P.EditResult> {
    return this.session.call("edit", { ...args, id: args.id ?? this.platform.randomId() }, options);
  }

  async watch(
    args: P.Box & { since?: number },
    onChange: (change: P.Change) => void,
  ): Promise<Watch> {
    const watch = new Watch(this.session, { min: args.min, max: args.max }, args.since, onChange);
    await watch.start();
    return watch;
  }

  async view<F extends P.Format = "packed">(
    args: P.ViewArgs<F>,
    handlers: ViewHandlers<F>,
  ): Promise<View<F>> {
    const view = new View(this.session, args, handlers);
    await view.start();
    return view;
  }

  /** The entries that pass every filter, oldest first. */
  async *log(args: P.LogArgs = {}, options?: CallOptions): AsyncGenerator<P.LogEntry> {
    type Page = { entries: P.LogEntry[]; next: number | null };
    for (let since: number | null = args.since ?? 0; since !== null;) {
      const page: Page = await this.session.call("log", { ...args, since }, options);
      yield* page.entries;
      since = page.next;
    }
  }

  /** The pieces of a file for `terraind --restore`. */
  async *backup(options: CallOptions = { timeoutMs: Infinity }): AsyncGenerator<Uint8Array> {
    for (let offset = 0, size = 1; offset < size;) {
      const piece: { size: number; data: Uint8Array } = await this.session.call(
        "backup",
        { offset },
        options,
      );
      yield piece.data;
      offset += piece.data.length;
      size = piece.size;
    }
  }

  /** A token for the edit role that works once, to hand to a web page. */
  async ticket(options?: CallOptions): Promise<string> {
    return (await this.session.call<{ ticket: string }>("ticket", {}, options)).ticket;
  }

  stats(options?: CallOptions): Promise<Record<string, number>> {
    return this.session.call("stats", {}, options);
  }
}
