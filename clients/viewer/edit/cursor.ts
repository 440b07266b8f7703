/** The point under the pointer, found by the daemon's rays, and the brush's preview there. */
import { Vector3 } from "three";
import type { Client, Hit } from "../../src/index.js";
import type { Stage } from "../draw/stage.js";
import type { Eye } from "../motion/eye.js";
import type { Point } from "../page/gestures.js";
import { formatPoint, show } from "../page/hud.js";
import { allows } from "../page/login.js";
import { Preview } from "./preview.js";
import type { Tool, Toolbox } from "./toolbox.js";

/** The tools that are left out show the material's colour. */
const COLORS: Partial<Record<Tool, string>> = {
  subtract: "#ff6a4d",
  erode: "#ffb03a",
  grow: "#9ccb6b",
  smooth: "#7fd4ff",
  restore: "#d9a7ff",
  copy: "#ffffff",
  paste: "#ffe680",
};

export class Cursor {
  point?: Point;

  private readonly preview = new Preview();
  private isStale = false;
  private isAsking = false;

  constructor(
    private readonly client: Client,
    private readonly stage: Stage,
    private readonly eye: Eye,
    private readonly toolbox: Toolbox,
    private readonly view: { radius: number },
  ) {
    stage.world.add(this.preview);
  }

  invalidate(): void {
    this.isStale = true;
  }

  /** Casts a ray if the cursor is stale. Only one is in flight, however fast the pointer moves. */
  refresh(): void {
    if (!this.isStale || this.isAsking || !allows(this.client, "read")) return;
    this.isStale = false;
    if (!this.point) return this.hide();
    this.isAsking = true;
    void this.cast(this.point)
      .then(
        (hit) => this.mark(hit),
        () => this.hide(),
      )
      .finally(() => (this.isAsking = false));
  }

  async cast({ x, y }: Point): Promise<Hit | null> {
    const origin = this.eye.position.toArray();
    const direction = this.stage.directionAt(x, y).toArray();
    return (await this.client.ray({ origin, direction, t_max: this.view.radius })).hit;
  }

  private hide(): void {
    if (this.preview.visible) this.stage.invalidate();
    this.preview.visible = false;
  }

  private mark(hit: Hit | null): void {
    show("cursor", hit ? `${hit.material} at ${formatPoint(hit.position)}` : "sky");
    if (!hit || !allows(this.client, "edit")) return this.hide();
    const cell = this.client.info.cell_size;
    const { tool, kind, radius } = this.toolbox;
    const center = new Vector3(...hit.position).divideScalar(cell);
    const color = COLORS[tool] ?? this.toolbox.color;
    if (tool === "copy" || tool === "paste")
      this.preview.show(
        "box",
        center.round(),
        this.toolbox.cubeAt(hit.position, tool).side / 2,
        color,
      );
    else this.preview.show(kind, center, radius / cell, color);
    this.stage.invalidate();
  }
}
