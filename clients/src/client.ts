import { Calls } from "./calls.gen.js";
import { fetchChunk } from "./chunk.js";
import { Codec } from "./codec.js";
import { decoderReady } from "./mesh.js";
import type * as P from "./protocol.js";
import { TerrainError } from "./protocol.js";
import { type CallOptions, type Options, Session, type State } from "./session.js";
import type { Dialer } from "./transport.js";
import { View, type ViewHandlers } from "./view.js";
import { Watch } from "./watch.js";

/** What differs between browsers and Node. */
export interface Platform {
  dial: Dialer;
  randomId(): string;
}

/**
 * A connection to terraind. Calls fail with a `TerrainError`. When the connection is lost the
 * client reconnects, sends the unanswered calls again, and resumes its views and watches. No read
 * answers from an older revision than one that it has seen.
 */
export class Client extends Calls {
  private constructor(
    session: Session,
    private readonly platform: Platform,
  ) {
    super(session);
  }

  /** This is internal: call `connect` instead. */
  static async open(options: Options, platform: Platform): Promise<Client> {
    const [codec] = await Promise.all([Codec.load(), decoderReady]);
    const session = new Session(options, platform.dial, codec);
    await session.open();
    return new Client(session, platform);
  }

  /** What the daemon said when the connection was last made, or the token last replaced. */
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

  /**
   * Replaces the token, for later calls and later connections. Views go on, and one that rests as
   * `unauthorized` is sent again. If the daemon refuses the token, this rejects and the old one
   * stays. While the client is reconnecting, it resolves at once.
   */
  setToken(token: string): Promise<void> {
    if (this.state !== "closed") return this.session.login.set(token);
    return Promise.reject(new TerrainError("disconnected", "the client was closed"));
  }

  /** Asks for the `Info` again, for example to learn the present revision. Every role may call it. */
  hello(options?: CallOptions): Promise<P.Info> {
    return this.session.call("hello", {}, options);
  }

  /** With no `format`, this gives `packed`, which travels as `lattice` where it can. */
  chunk<F extends P.Format = "packed">(
    args: P.ChunkArgs<F> & { etag: string },
    options?: CallOptions,
  ): Promise<P.Chunk<F> | P.UnchangedChunk>;
  chunk<F extends P.Format = "packed">(
    args: P.ChunkArgs<F>,
    options?: CallOptions,
  ): Promise<P.Chunk<F>>;
  chunk(args: P.ChunkArgs<P.Format>, options?: CallOptions): Promise<P.ChunkHead> {
    return fetchChunk(this.session, args, options);
  }

  /**
   * A result means that the edit is on disk. While that is in doubt, the edit is sent again with the
   * same id, until the call times out as `in_doubt`. Any other error means that it was not applied.
   * Without an `id`, the client makes one up, so that it can safely retry.
   */
  edit(args: P.EditArgs, options?: CallOptions): Promise<P.EditResult> {
    return this.session.call("edit", this.withId(args), options);
  }

  /**
   * Takes edits back, as a new edit, and is retried as one is. It chooses from every edit that the
   * client has seen. A large revert may need a longer `timeoutMs`.
   */
  revert(args: P.RevertArgs, options?: CallOptions): Promise<P.RevertResult> {
    return this.session.call("revert", this.withId(args), options);
  }

  private withId(args: { id?: string; dry_run?: boolean }): object {
    return args.dry_run ? args : { ...args, id: args.id ?? this.platform.randomId() };
  }

  async watch(args: Omit<P.WatchArgs, "id">, onChange: (change: P.Change) => void): Promise<Watch> {
    const watch = new Watch(this.session, { min: args.min, max: args.max }, args.since, onChange);
    await watch.start();
    return watch;
  }

  /** With no `format`, this gives `packed`, which travels as `lattice` where it can. */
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
    for (let since: number | null = args.since ?? 0; since !== null;) {
      const page: P.LogResult = await this.session.call("log", { ...args, since }, options);
      yield* page.entries;
      since = page.next;
    }
  }

  /** The pieces of a file for `terraind --restore`. */
  async *backup(options: CallOptions = { timeoutMs: Infinity }): AsyncGenerator<Uint8Array> {
    for (let offset = 0, size = 1; offset < size;) {
      const piece: P.BackupResult = await this.session.call("backup", { offset }, options);
      yield piece.data;
      offset += piece.data.length;
      size = piece.size;
    }
  }

  /** A token for the edit role that works once, to hand to a web page. */
  async ticket(options?: CallOptions): Promise<string> {
    return (await this.session.call<P.TicketResult>("ticket", {}, options)).ticket;
  }
}
