import { type Info, TerrainError } from "./protocol.js";

/** Fetches a fresh token, usually from the game's backend. */
export type TokenSource = () => string | Promise<string>;

/** What a login needs of its session. */
export interface LoginHost {
  isConnected(): boolean;
  /** Calls `hello` on the present connection only. */
  hello(token: string | undefined): Promise<Info>;
  /** The daemon has taken a newer token on a live connection. */
  renewed(info: Info): void;
  /** The token of a live connection is no longer good. */
  ended(error: TerrainError): void;
}

const SOONEST_RENEWAL_MS = 250;
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 30000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const CHECK_MS = 1000;

/** One fresh token may fail by chance, as when a fleet is changing its key. */
const MOST_REFUSALS = 3;

/** Keeps a session's token, and fetches another when it is about to end or has been refused. */
export class Login {
  /** How many newer tokens the daemon has taken on a live connection. */
  renewals = 0;

  private readonly source?: TokenSource;
  private token?: string;
  /** A token that the daemon has not yet accepted. */
  private newer?: { token: string };
  /** What `newer` was when the present connection said hello. */
  private presented?: { token: string };
  private isPlayer = false;
  private refusals = 0;
  private checkedAt = -Infinity;
  private timer?: ReturnType<typeof setTimeout>;
  /** This changes when a fetch that is under way becomes needless. */
  private round = 0;
  private waiting?: { resolve(): void; deadline: ReturnType<typeof setTimeout> };

  constructor(
    token: string | TokenSource | undefined,
    private readonly timeoutMs: number,
    private readonly host: LoginHost,
  ) {
    if (typeof token === "function") this.source = token;
    else this.token = token;
  }

  /** Fetches the first token, if there is a source. A failure is the source's own error. */
  async open(): Promise<void> {
    if (this.source) this.token = await this.fetch(this.source);
  }

  close(): void {
    this.stopAsking();
    clearTimeout(this.waiting?.deadline);
    this.waiting = undefined;
  }

  /** The token for a new connection's `hello`. */
  present(): string | undefined {
    this.presented = this.newer;
    return this.newer?.token ?? this.token;
  }

  /** Notes that a new connection's `hello` succeeded. */
  greet(info: Info): void {
    this.accept(info, this.presented);
    if (this.newer) this.set(this.newer.token).catch(() => undefined);
  }

  /** Notes that a new connection's token was refused. Resolves once there is another to try. */
  replace(refusal: TerrainError): Promise<void> {
    if (this.newer !== this.presented) return Promise.resolve();
    if (!this.source || ++this.refusals >= MOST_REFUSALS) return Promise.reject(refusal);
    this.askIn((this.refusals - 1) * FIRST_RETRY_MS);
    return new Promise((resolve, reject) => {
      this.waiting = { resolve, deadline: this.afterTimeout(() => reject(refusal)) };
    });
  }

  /** See `Client.setToken`. */
  async set(token: string): Promise<void> {
    const newer = (this.newer = { token });
    if (this.waiting) {
      this.waiting.resolve();
      this.close();
    }
    if (!this.host.isConnected()) return;
    let info: Info;
    try {
      info = await this.host.hello(token);
    } catch (error) {
      // The next connection presents the token.
      if (!this.host.isConnected() || (error as TerrainError).code === "timed_out") return;
      if (this.newer === newer) this.newer = undefined;
      throw error;
    }
    if (!this.host.isConnected()) return;
    this.accept(info, newer);
    this.renewals++;
    this.host.renewed(info);
  }

  /**
   * Presents a player's token again, to learn whether it has ended. The daemon does not say so to a
   * connection that has no view or watch.
   */
  check(): void {
    if (!this.isPlayer || this.newer || performance.now() < this.checkedAt + CHECK_MS) return;
    this.checkedAt = performance.now();
    this.host.hello(this.token).catch((error: TerrainError) => {
      if (error.code === "unauthorized" && !this.newer && this.host.isConnected())
        this.host.ended(error);
    });
  }

  private accept(info: Info, newer?: { token: string }): void {
    // A ticket works only once, so the daemon gives a token to reconnect with.
    this.token = info.token ?? newer?.token ?? this.token;
    if (this.newer === newer) this.newer = undefined;
    this.isPlayer = info.player !== undefined;
    this.refusals = 0;
    if (!info.player) return this.stopAsking();
    this.askIn(Math.max((info.player.expires_in * 1000 * 2) / 3, SOONEST_RENEWAL_MS));
  }

  private stopAsking(): void {
    clearTimeout(this.timer);
    this.round++;
  }

  private askIn(delayMs: number, retryMs = FIRST_RETRY_MS): void {
    this.stopAsking();
    const { source, round } = this;
    if (!source) return;
    const ask = async (): Promise<void> => {
      const token = await this.fetch(source);
      if (round === this.round) await this.set(token);
    };
    // Success starts a new round, so this goes on only after a failure.
    const again = (): void => {
      if (round === this.round) this.askIn(retryMs, Math.min(2 * retryMs, LAST_RETRY_MS));
    };
    this.timer = setTimeout(
      () => void ask().then(again, again),
      Math.min(delayMs, LONGEST_TIMER_MS),
    );
  }

  private afterTimeout(action: () => void): ReturnType<typeof setTimeout> {
    return setTimeout(action, Math.min(this.timeoutMs, LONGEST_TIMER_MS));
  }

  private async fetch(source: TokenSource): Promise<string> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const late = new Promise<never>((_, reject) => {
      const message = `no token in ${this.timeoutMs} ms`;
      timer = this.afterTimeout(() => reject(new TerrainError("timed_out", message)));
    });
    try {
      const token: unknown = await Promise.race([source(), late]);
      if (typeof token === "string") return token;
      throw new TerrainError("bad_request", "the token function must give a string");
    } finally {
      clearTimeout(timer);
    }
  }
}
