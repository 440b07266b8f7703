/** Turns clicks and holds into edits. */
import type { BrushOp, Client, Vec3, Volumes } from "../../src/index.js";
import type { Point } from "../page/gestures.js";
import { notice, report } from "../page/hud.js";
import { allows, lackOfRole } from "../page/login.js";
import type { Pulse } from "../page/pulse.js";
import type { Cursor } from "./cursor.js";
import type { History } from "./history.js";
import type { Tool, Toolbox } from "./toolbox.js";

const CLICK_SECONDS = 0.2;
const STROKE_MS = 60;

/** The edits of one click or hold, which are undone together. */
interface Tally extends Volumes {
  revisions: number[];
}

function describe(op: BrushOp, { removed, added }: Volumes): string {
  // Paint counts as the old material removed, and as much of the new one added.
  const deeds: Record<string, Volumes["added"]> =
    op === "paint" ? { Painted: added } : { Dug: removed, Built: added };
  const parts = Object.entries(deeds).flatMap(([verb, volumes]) =>
    Object.entries(volumes).map(([name, volume]) => `${verb} ${+volume.toFixed(2)} m³ of ${name}.`),
  );
  return parts.join(" ") || "Done. No ground was added or removed.";
}

export class Editor {
  /** The present hold. Another object means another hold. */
  private held?: object;

  constructor(
    private readonly client: Client,
    private readonly pulse: Pulse,
    private readonly cursor: Cursor,
    private readonly toolbox: Toolbox,
    private readonly history: History,
  ) {}

  click(point: Point, isOther: boolean): void {
    const tool = this.toolbox.toolFor(isOther);
    if (!allows(this.client, "edit")) return notice(lackOfRole(this.client, "edit", "edit"));
    if (!tool) return;
    const aim = this.aim(point).catch(report);
    this.asOneStep(async (tally) => {
      const center = await aim;
      if (center) await this.use(tool, center, CLICK_SECONDS, tally);
    });
  }

  /** Returns whether the tool is one that works while it is held. */
  hold(isOther: boolean): boolean {
    const tool = this.toolbox.toolFor(isOther);
    if (!tool || !this.toolbox.isContinuous || !allows(this.client, "edit")) return false;
    const held = (this.held = {});
    const { point: first } = this.cursor;
    this.asOneStep(async (tally) => {
      let last = performance.now() - 1000 * CLICK_SECONDS;
      for (let point = first; point; point = this.held === held ? this.cursor.point : undefined) {
        const pause = new Promise((resolve) => setTimeout(resolve, STROKE_MS));
        const now = performance.now();
        const center = await this.aim(point);
        if (center) await this.use(tool, center, (now - last) / 1000, tally);
        last = now;
        await pause;
      }
    });
    return true;
  }

  release(): void {
    this.held = undefined;
  }

  private async aim(point: Point): Promise<Vec3 | undefined> {
    return (await this.pulse.promptly(() => this.cursor.cast(point)))?.position;
  }

  private asOneStep(work: (tally: Tally) => Promise<void>): void {
    const tally: Tally = { removed: {}, added: {}, revisions: [] };
    this.history.inTurn(() => work(tally).finally(() => this.history.record(tally.revisions)));
  }

  private use(tool: Tool, center: Vec3, seconds: number, tally: Tally): Promise<void> {
    return tool === "copy" ? this.copy(center) : this.stroke(tool, center, seconds, tally);
  }

  private async copy(center: Vec3): Promise<void> {
    const { min, max, side } = this.toolbox.cubeAt(center, "copy");
    this.toolbox.prefab = { data: (await this.client.copy({ min, max })).data, side };
    this.toolbox.tool = "paste";
    notice("Copied. Click to paste it, and press R to turn it.");
  }

  private async stroke(op: BrushOp, center: Vec3, seconds: number, tally: Tally): Promise<void> {
    const brushes = [this.toolbox.brushAt(center, op, seconds)];
    const result = await this.client.edit({ brushes, tag: "viewer" });
    tally.revisions.push(result.revision);
    for (const key of ["removed", "added"] as const) {
      for (const [name, volume] of Object.entries(result[key]))
        tally[key][name] = (tally[key][name] ?? 0) + volume;
    }
    notice(describe(op, tally));
  }
}
