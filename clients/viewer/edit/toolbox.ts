/** The controls that choose a brush, and the brush that they describe. */
import type { Brush, BrushOp, Client, Kind, Shape, Vec3 } from "../../src/index.js";
import { element, formatMetres, notice, show } from "../page/hud.js";
import { onKey } from "../page/keys.js";
import { cssOf } from "../page/legend.js";
import { change, keepSetting } from "../page/memory.js";

export type Tool = BrushOp | "copy";

/** These work for as long as the button is held. */
const CONTINUOUS: Tool[] = ["erode", "grow", "smooth", "paint"];
/** What the right button does. With any other tool, it does nothing. */
const OPPOSITES: Partial<Record<Tool, Tool>> = {
  subtract: "add",
  add: "subtract",
  erode: "grow",
  grow: "erode",
};
const DRILL_CELLS_PER_SECOND = 5;
const SMOOTHING_PER_SECOND = 8;
const DEEPEST_STROKE_CELLS = 2;

/** The samples of a copy, and the number of them along each axis. */
export interface Prefab {
  data: Uint8Array;
  side: number;
}

function cycle(list: HTMLSelectElement): void {
  change(list, list.options[(list.selectedIndex + 1) % list.length]?.value ?? "");
}

export class Toolbox {
  prefab?: Prefab;

  private readonly tools = element("tool", HTMLSelectElement);
  private readonly kinds = element("kind", HTMLSelectElement);
  private readonly size = element("brush", HTMLInputElement);
  private readonly materials = element("material", HTMLSelectElement);
  private turns = 0;

  constructor(
    private readonly client: Client,
    onChange: () => void,
  ) {
    this.listMaterials();
    ["tool", "kind", "brush", "material"].forEach(keepSetting);
    for (const type of ["input", "change"])
      element("brushes").addEventListener(type, () => (this.label(), onChange()));
    [...this.tools.options].forEach(({ value }, index) =>
      onKey(`Digit${(index + 1) % 10}`, () => change(this.tools, value)),
    );
    onKey("KeyB", () => cycle(this.kinds));
    onKey("KeyM", () => cycle(this.materials));
    onKey("KeyR", () => this.turn());
    onKey("BracketLeft", () => this.resize(-1), true);
    onKey("BracketRight", () => this.resize(1), true);
    this.label();
  }

  get kind(): Kind {
    return this.kinds.value as Kind;
  }

  /** In metres. */
  get radius(): number {
    return this.size.valueAsNumber * this.client.info.cell_size;
  }

  get color(): string {
    return cssOf(this.client.info.materials[this.materials.value]?.color ?? [255, 255, 255]);
  }

  get tool(): Tool {
    return this.tools.value as Tool;
  }

  set tool(tool: Tool) {
    change(this.tools, tool);
  }

  get isContinuous(): boolean {
    return CONTINUOUS.includes(this.tool);
  }

  toolFor(isOther: boolean): Tool | undefined {
    return isOther ? OPPOSITES[this.tool] : this.tool;
  }

  resize(steps: number): void {
    const { valueAsNumber: cells } = this.size;
    change(this.size, String(cells + steps * Math.ceil(cells / 12)));
  }

  /** Offers the world's materials, and keeps the choice if it is still among them. */
  listMaterials(): void {
    const chosen = this.materials.value;
    const names = Object.keys(this.client.info.materials);
    this.materials.replaceChildren(
      ...names.map((name) => new Option(name, name, false, name === chosen)),
    );
    this.label();
  }

  /** The cube of whole cells around a point that a copy takes, or that a paste fills. */
  cubeAt(center: Vec3, tool: Tool): { min: Vec3; max: Vec3; side: number } {
    const cell = this.client.info.cell_size;
    const side = (tool === "paste" && this.prefab?.side) || 2 * this.size.valueAsNumber;
    const corner = (cells: number): Vec3 =>
      center.map((at) => (Math.round(at / cell) + cells) * cell) as Vec3;
    return { min: corner(-side / 2), max: corner(side / 2), side };
  }

  /** `seconds` is how long a continuous tool has worked. */
  brushAt(center: Vec3, op: BrushOp, seconds: number): Brush {
    const cell = this.client.info.cell_size;
    if (op === "paste") {
      if (!this.prefab) throw new Error("There is nothing to paste. Use Copy first.");
      return { op, data: this.prefab.data, at: this.cubeAt(center, op).min, turns: this.turns };
    }
    const shape = this.shapeAt(center);
    const material = this.materials.value;
    const soft = { ...shape, blend: Math.min(this.radius / 4, 2 * cell) };
    if (op === "erode" || op === "grow") {
      const depth = Math.min(DRILL_CELLS_PER_SECOND * seconds, DEEPEST_STROKE_CELLS) * cell;
      return { op, ...soft, depth };
    }
    if (op === "smooth")
      return { op, ...soft, strength: Math.min(SMOOTHING_PER_SECOND * seconds, 1) };
    if (op === "flatten") return { op, ...soft, material };
    if (op === "subtract") return { op, ...soft };
    if (op === "add") return { op, ...soft, material };
    return op === "paint" ? { op, ...shape, material } : { op, ...shape };
  }

  private shapeAt(center: Vec3): Shape {
    const { kind, radius } = this;
    const [x, y, z] = center;
    if (kind === "sphere") return { kind, center, radius };
    if (kind === "box") return { kind, center, half_size: [radius, radius, radius] };
    return { kind, from: [x, y - radius, z], to: [x, y + radius, z], radius };
  }

  /** The ghost of a paste is a cube, which cannot show the turn. */
  private turn(): void {
    this.turns = (this.turns + 1) % 4;
    notice(`A paste is now turned by ${90 * this.turns}°.`);
  }

  private label(): void {
    show("brush-size", formatMetres(this.radius));
    element("swatch").style.background = this.color;
  }
}
