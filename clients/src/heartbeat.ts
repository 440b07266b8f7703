const BEATS_A_TIMEOUT = 4;
const SHORTEST_TIMEOUT_MS = 1000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * Notices a frozen daemon or a dead link by its silence. It counts missed heartbeats, and reads no
 * clock. So a pause of this program costs one beat at most, and a throttled timer only delays it.
 */
export class Heartbeat {
  readonly intervalMs: number;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(
    timeoutMs: number,
    private readonly onSilence: () => void,
  ) {
    const intervalMs = Math.max(timeoutMs, SHORTEST_TIMEOUT_MS) / BEATS_A_TIMEOUT;
    this.intervalMs = Math.min(Math.floor(intervalMs), LONGEST_TIMER_MS);
    this.wait(BEATS_A_TIMEOUT);
  }

  /** Call this whenever any bytes come from the daemon. */
  hear(): void {
    this.stop();
    this.wait(BEATS_A_TIMEOUT);
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private wait(beats: number): void {
    const miss = (): void => (beats > 1 ? this.wait(beats - 1) : this.onSilence());
    this.timer = setTimeout(miss, this.intervalMs);
  }
}
