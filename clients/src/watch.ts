import type { Box, Change, Started, TerrainError } from "./protocol.js";
import type { Session, Subscription } from "./session.js";

/** Reports edits in a box. After a lost connection it catches up by itself. */
export class Watch implements Subscription {
  private readonly id: number;
  private epoch: string;

  /** This is internal: call `Client.watch` instead. */
  constructor(
    private readonly session: Session,
    private readonly box: Box,
    private since: number | undefined,
    private readonly onChange: (change: Change) => void,
  ) {
    this.id = session.nextId();
    this.epoch = session.info.epoch;
  }

  async start(): Promise<void> {
    this.session.subscriptions.set(this.id, this);
    await this.send().catch((error: unknown) => {
      this.session.subscriptions.delete(this.id);
      throw error;
    });
  }

  async stop(): Promise<void> {
    this.session.subscriptions.delete(this.id);
    if (this.session.state === "connected") await this.session.call("unwatch", { id: this.id });
  }

  notify({ revision, min, max }: Change): void {
    this.since = revision;
    this.onChange({ revision, min, max });
  }

  resume(): void {
    if (this.epoch !== this.session.info.epoch) this.startOver();
    this.send().catch((error: TerrainError) => {
      if (error.code === "disconnected" || error.code === "unauthorized") return;
      this.startOver();
      this.send().catch(() => undefined);
    });
  }

  /** Reports the whole box as changed, for when the missed edits cannot be listed. */
  private startOver(): void {
    this.epoch = this.session.info.epoch;
    this.notify({ ...this.box, revision: this.session.info.revision });
  }

  private async send(): Promise<void> {
    const args = { ...this.box, id: this.id, since: this.since };
    const { revision } = await this.session.call<Started>("watch", args);
    this.since ??= revision;
  }
}
