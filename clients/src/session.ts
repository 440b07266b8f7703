import { decode, encode } from "@msgpack/msgpack";
import type { Codec } from "./codec.js";
import { Heartbeat } from "./heartbeat.js";
import { Login, type TokenSource } from "./login.js";
import { type Info, type Moment, TerrainError, type WireError } from "./protocol.js";
import { READS } from "./reads.gen.js";
import type { Dialer, Transport } from "./transport.js";

export type State = "connected" | "reconnecting" | "closed";

export interface Options {
  /** `ws://HOST:PORT/rpc` or `wss://…`; in Node, also `tcp://HOST:PORT` or `tls://…`. */
  url: string;
  /**
   * A function is called for the first token, when a third of a token's time is left, and when the
   * daemon refuses a token on reconnecting. If it fails, it is called again at longer intervals.
   */
  token?: string | TokenSource;
  /** How long a call may take, reconnecting and retrying included. Default 30,000. */
  timeoutMs?: number;
  /**
   * The daemon sends heartbeats, and a connection that is silent for this long counts as lost.
   * Default 8,000; at least 1,000; `Infinity` for never.
   */
  heartbeatTimeoutMs?: number;
  /** `closed` comes with an error if the client had to give up, as when its token is refused. */
  onState?: (state: State, error?: TerrainError) => void;
}

export interface CallOptions {
  /** Aborting asks the daemon to cancel. The call then fails as `cancelled`, unless it is too late. */
  signal?: AbortSignal;
  timeoutMs?: number;
}

/** A view or a watch. The daemon forgets it with the connection, so a new one must resume it. */
export interface Subscription {
  notify(args: never): void;
  /** Takes the `data` of a view in the lattice format. */
  take?(data: Uint8Array): void;
  resume(): void;
  /** The daemon has taken a newer token. */
  wake?(): void;
  /** The client has closed. */
  free?(): void;
}

interface Pending {
  method: string;
  message: Uint8Array;
  /** For a read: the `min_revision` that the caller asked for, and the one in the message. */
  floor?: { asked: number; written: number };
  /** Whether it changes the world. Such a call is retried while in doubt, and keeps its order. */
  isEdit: boolean;
  timesSent: number;
  /** Whether it has been sent on the present connection. */
  isSent: boolean;
  aborted: boolean;
  /** Whether it ends with its connection. */
  isBound: boolean;
  settle(error: TerrainError | null, result?: unknown): void;
}

type Incoming =
  [1, number, WireError | null, unknown] | [2, string, [{ id: number; data: Uint8Array }]];

const HELLO_ID = 0;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;
const GREETING_MS = 5000;
const HEARTBEAT_TIMEOUT_MS = 8000;
const PART_BYTES = 16 * 1024;
const LEAST_PART_BYTES = 1024;
/** This is a generous size, for working out how long a token's `max_rate` delays the reply. */
const HELLO_BYTES = 4096;
const TIMEOUT_MS = 30000;
const RESEND_MS = 250;

const EDITS = new Set(["edit", "revert"]);

/** These errors come before an edit's id is looked up, so an earlier try may have applied. */
const REFUSED_UNSEEN = new Set(["busy", "cancelled", "unauthorized"]);

/** These methods are not resent: they concern one connection, or a subscription resends them. */
const BOUND_TO_CONNECTION = new Set(["view", "watch", "unwatch", "cancel", "backup"]);

/** Requests and notifications over a connection that is made again whenever it is lost. */
export class Session {
  info!: Info;
  state: State = "reconnecting";
  bytesReceived = 0;
  readonly subscriptions = new Map<number, Subscription>();
  readonly login: Login;

  private transport?: Transport;
  private heartbeat?: Heartbeat;
  private readonly pending = new Map<number, Pending>();
  /** By the call's id: see `callInOrder`. */
  private readonly onAccepted = new Map<number, () => void>();
  /** The latest revision seen in this epoch. No read may answer from an older one. */
  private revisionSeen = 0;
  /** This timer runs while an edit waits to be sent again. No later edit may overtake it. */
  private resendTimer?: ReturnType<typeof setTimeout>;
  private lastId = HELLO_ID;
  private retryMs = FIRST_RETRY_MS;
  private timer?: ReturnType<typeof setTimeout>;
  private opening?: { resolve(): void; reject(error: TerrainError): void };

  constructor(
    private readonly options: Options,
    private readonly dial: Dialer,
    private ownCodec?: Codec,
  ) {
    this.login = new Login(options.token, options.timeoutMs ?? TIMEOUT_MS, {
      isConnected: () => this.state === "connected",
      hello: (token) => this.call("hello", { token }, {}, true),
      renewed: (info) => this.renew(info),
      ended: (error) => this.lose(error.message),
    });
  }

  /** The codec, if it can run here and the daemon sends its version of the lattice format. */
  get codec(): Codec | undefined {
    return this.ownCodec?.version === this.info.lattice ? this.ownCodec : undefined;
  }

  /** The error for a program that names `lattice` while there is no `codec`. */
  lackOfCodec(): TerrainError {
    if (this.state === "closed") return new TerrainError("disconnected", "the client was closed");
    const cause = this.ownCodec
      ? `the daemon does not send version ${this.ownCodec.version} of it`
      : "WebAssembly cannot run here";
    return new TerrainError("bad_request", `the lattice format cannot be used: ${cause}`);
  }

  /** Only this first attempt can fail; after it, the session keeps trying. */
  async open(): Promise<void> {
    await this.login.open();
    return new Promise((resolve, reject) => {
      this.opening = { resolve, reject };
      this.connect();
    });
  }

  close(error?: TerrainError): void {
    if (this.state === "closed") return;
    this.hangUp();
    this.login.close();
    for (const subscription of this.subscriptions.values()) subscription.free?.();
    this.subscriptions.clear();
    this.ownCodec = undefined;
    this.state = "closed";
    const cause = error ?? new TerrainError("disconnected", "the client was closed");
    for (const call of [...this.pending.values()]) this.abandon(call, cause);
    if (this.opening) this.opening.reject(cause);
    else this.options.onState?.("closed", error);
  }

  nextId(): number {
    this.lastId = (this.lastId % 0xffffffff) + 1;
    return this.lastId;
  }

  call<T>(
    method: string,
    args: object,
    options: CallOptions = {},
    isBound = BOUND_TO_CONNECTION.has(method),
  ): Promise<T> {
    const id = this.nextId();
    const { signal, timeoutMs = this.options.timeoutMs ?? TIMEOUT_MS } = options;
    return new Promise<T>((resolve, reject) => {
      const { min_revision: asked = 0, at_revision } = args as Moment;
      const isFloored = READS.has(method) && at_revision === undefined && asked >= 0;
      const written = Math.max(asked, this.revisionSeen);
      const sent = isFloored ? { ...args, min_revision: written } : args;
      const message = encode([0, id, method, [sent]], { ignoreUndefined: true });
      const abort = (): void => this.abort(id, call);
      const expire = (): void => {
        this.abandon(call, new TerrainError("timed_out", `no reply in ${timeoutMs} ms`));
        if (call.isSent) this.cancel(id);
      };
      const timer = Number.isFinite(timeoutMs) ? setTimeout(expire, timeoutMs) : undefined;
      const call: Pending = {
        method,
        message,
        floor: isFloored ? { asked, written } : undefined,
        isEdit: EDITS.has(method) && !(args as { dry_run?: boolean }).dry_run,
        timesSent: 0,
        isSent: false,
        aborted: false,
        isBound,
        settle: (error, result) => {
          this.pending.delete(id);
          clearTimeout(timer);
          signal?.removeEventListener("abort", abort);
          if (error) reject(error);
          else resolve(result as T);
        },
      };
      this.pending.set(id, call);
      signal?.addEventListener("abort", abort);
      if (signal?.aborted) abort();
      else this.start(call);
    });
  }

  /**
   * Makes a call that ends with its connection. If the daemon accepts it, `accepted` runs before any
   * later notification is handled, even if the call has timed out.
   */
  callInOrder(method: string, args: object, accepted: () => void): Promise<unknown> {
    const result = this.call(method, args, {}, true);
    if (this.pending.has(this.lastId)) this.onAccepted.set(this.lastId, accepted);
    return result;
  }

  private start(call: Pending): void {
    const limit = this.info.limits.message_bytes ?? Infinity;
    if (call.message.length > limit) {
      call.settle(new TerrainError("too_large", `the request is past ${limit} bytes`));
    } else if (this.state === "connected") {
      if (call.isEdit && this.resendTimer) return;
      this.raiseFloor(call);
      call.isSent = true;
      call.timesSent++;
      this.transport?.send(call.message);
    } else if (this.state === "closed") {
      call.settle(new TerrainError("disconnected", "the client was closed"));
    }
  }

  private raiseFloor(call: Pending): void {
    const wanted = Math.max(call.floor?.asked ?? 0, this.revisionSeen);
    if (!call.floor || call.floor.written === wanted) return;
    const request = decode(call.message) as [0, number, string, [Moment]];
    request[3][0].min_revision = call.floor.written = wanted;
    call.message = encode(request);
  }

  private sendWaiting(): void {
    clearTimeout(this.resendTimer);
    this.resendTimer = undefined;
    for (const call of [...this.pending.values()]) if (!call.isSent) this.start(call);
  }

  private refuse(call: Pending, error: TerrainError): void {
    if (error.code === "unauthorized" && call.method !== "hello") this.login.check();
    const mayHaveApplied = call.isEdit && call.timesSent > 1;
    const isRetried = error.code === "in_doubt" || (mayHaveApplied && error.code === "busy");
    if (isRetried && !call.aborted) {
      call.isSent = false;
      this.resendTimer ??= setTimeout(() => this.sendWaiting(), RESEND_MS);
    } else if (mayHaveApplied && REFUSED_UNSEEN.has(error.code)) {
      this.abandon(call, error);
    } else {
      call.settle(error);
    }
  }

  /** An edit that went out unanswered may have been applied. */
  private abandon(call: Pending, cause: TerrainError): void {
    const inDoubt = call.isEdit && call.timesSent > 0;
    call.settle(inDoubt ? new TerrainError("in_doubt", cause.message) : cause);
  }

  private abort(id: number, call: Pending): void {
    call.aborted = true;
    if (call.isSent) this.cancel(id);
    else this.abandon(call, new TerrainError("cancelled", "the call was aborted"));
  }

  private cancel(id: number): void {
    if (this.state === "connected")
      this.transport?.send(encode([0, this.nextId(), "cancel", [{ id }]]));
  }

  private connect(): void {
    const transport = this.dial(new URL(this.options.url), {
      message: (message) => this.transport === transport && this.receive(message as Incoming),
      bytes: (count) => {
        this.bytesReceived += count;
        if (this.transport === transport) this.heartbeat?.hear();
      },
      closed: (cause) => this.transport === transport && this.lose(cause),
    });
    this.transport = transport;
    // Behind a balancer, another try may reach another daemon.
    const patience = this.opening
      ? (this.options.timeoutMs ?? TIMEOUT_MS)
      : GREETING_MS + this.msToSend(HELLO_BYTES);
    this.timer = setTimeout(() => this.lose("no reply to hello"), patience);
    transport.send(encode([0, HELLO_ID, "hello", [{ token: this.login.present() }]]));
  }

  /** How long the daemon may take to send this many bytes at the token's `max_rate`. */
  private msToSend(bytes: number): number {
    return (1000 * bytes) / (this.info.player?.max_rate ?? Infinity);
  }

  private hangUp(): void {
    const transport = this.transport;
    clearTimeout(this.timer);
    clearTimeout(this.resendTimer);
    this.heartbeat?.stop();
    this.onAccepted.clear();
    this.transport = this.resendTimer = this.heartbeat = undefined;
    transport?.close();
  }

  private lose(cause: string): void {
    const error = new TerrainError("disconnected", `${this.options.url}: ${cause}`);
    if (this.opening) return this.close(error);
    const wasConnected = this.state === "connected";
    this.hangUp();
    this.state = "reconnecting";
    for (const call of [...this.pending.values()]) {
      call.isSent = false;
      if (call.aborted || call.isBound) this.abandon(call, error);
    }
    this.connectSoon();
    if (wasConnected) this.options.onState?.("reconnecting", error);
  }

  private connectSoon(): void {
    if (this.state === "closed") return;
    // The delay is random, so that the clients of a restarted daemon do not all come at once.
    this.timer = setTimeout(() => this.connect(), this.retryMs * (0.5 + Math.random()));
    this.retryMs = Math.min(2 * this.retryMs, LAST_RETRY_MS);
  }

  /** Acts on an error from a new connection's `hello`. */
  private turnAway(error: TerrainError): void {
    if (this.opening || !["busy", "unauthorized"].includes(error.code)) return this.close(error);
    if (error.code === "busy") return this.lose(error.message);
    this.hangUp();
    this.login.replace(error).then(
      () => this.connectSoon(),
      () => this.close(error),
    );
  }

  private renew(info: Info): void {
    const isNewRate = info.player?.max_rate !== this.info.player?.max_rate;
    this.info = info;
    if (isNewRate) this.askForHeartbeats();
    for (const subscription of this.subscriptions.values()) subscription.wake?.();
  }

  private leaveEpoch({ ground }: Info): void {
    this.revisionSeen = 0;
    if (!ground || !this.info.ground || ground === this.info.ground) return;
    const message = "the world has other ground now, so the edit was dropped";
    for (const call of [...this.pending.values()])
      if (call.isEdit) call.settle(new TerrainError("conflict", message));
  }

  private greet(info: Info): void {
    clearTimeout(this.timer);
    if (!this.opening && info.epoch !== this.info.epoch) this.leaveEpoch(info);
    this.info = info;
    this.see(info);
    this.retryMs = FIRST_RETRY_MS;
    this.state = "connected";
    this.opening?.resolve();
    this.opening = undefined;
    this.askForHeartbeats();
    this.login.greet(info);
    this.sendWaiting();
    for (const subscription of this.subscriptions.values()) subscription.resume();
    this.options.onState?.("connected");
  }

  /** This goes ahead of all calls, since the daemon reads no more while many are in flight. */
  private askForHeartbeats(): void {
    const { heartbeatTimeoutMs = HEARTBEAT_TIMEOUT_MS } = this.options;
    const longestMs = this.info.limits.heartbeat_ms;
    if (!longestMs || !Number.isFinite(heartbeatTimeoutMs)) return;
    // A WebSocket shows nothing until a part is whole, which takes long at a low `max_rate`.
    const rate = this.info.player?.max_rate ?? Infinity;
    const partBytes = Math.max(Math.min(Math.floor(rate / 8), PART_BYTES), LEAST_PART_BYTES);
    this.heartbeat?.stop();
    this.heartbeat = new Heartbeat(heartbeatTimeoutMs + this.msToSend(2 * partBytes), () =>
      this.lose("the daemon has gone silent"),
    );
    const args = {
      interval_ms: Math.min(this.heartbeat.intervalMs, longestMs),
      part_bytes: partBytes,
    };
    this.transport?.send(encode([0, this.nextId(), "heartbeat", [args]]));
  }

  /** Notes the `revision` of a message or a commit, if it has one. */
  see(body: unknown): void {
    const revision = (body as { revision?: number } | null)?.revision;
    this.revisionSeen = Math.max(this.revisionSeen, revision ?? 0);
  }

  private receive(message: Incoming): void {
    if (message[0] === 2) {
      const [, method, [args]] = message;
      this.see(args);
      if (method === "update" || method === "changed")
        this.subscriptions.get(args.id)?.notify(args as never);
      if (method === "lattice") this.subscriptions.get(args.id)?.take?.(args.data);
      return;
    }
    const [, id, failure, result] = message;
    const error = failure && new TerrainError(failure[0], failure[1]);
    if (id === HELLO_ID) return error ? this.turnAway(error) : this.greet(result as Info);
    const call = this.pending.get(id);
    this.see(result);
    if (!error) this.onAccepted.get(id)?.();
    this.onAccepted.delete(id);
    if (call && error) this.refuse(call, error);
    else call?.settle(null, result);
  }
}
