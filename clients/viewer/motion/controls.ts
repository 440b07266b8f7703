/** Which way the user wants to go, by the keys or the controls for touch. */
import { Vector3 } from "three";
import { element } from "../page/hud.js";
import { isTyping, takeKey } from "../page/keys.js";

const HEADINGS: Record<string, [right: number, up: number, ahead: number]> = {
  KeyW: [0, 0, 1],
  KeyS: [0, 0, -1],
  KeyA: [-1, 0, 0],
  KeyD: [1, 0, 0],
  KeyE: [0, 1, 0],
  KeyQ: [0, -1, 0],
  Space: [0, 1, 0],
  ArrowUp: [0, 0, 1],
  ArrowDown: [0, 0, -1],
  ArrowLeft: [-1, 0, 0],
  ArrowRight: [1, 0, 0],
};

/** Calls back while a finger is down on the control, and with nothing when it lifts. */
function track(control: HTMLElement, onTouch: (event?: PointerEvent) => void): void {
  control.addEventListener("contextmenu", (event) => event.preventDefault());
  control.addEventListener("pointerdown", (event) => {
    control.setPointerCapture(event.pointerId);
    onTouch(event);
  });
  control.addEventListener("pointermove", (event) => {
    if (control.hasPointerCapture(event.pointerId)) onTouch(event);
  });
  control.addEventListener("pointerup", () => onTouch());
  control.addEventListener("pointercancel", () => onTouch());
}

export class Controls {
  private readonly held = new Set<string>();
  private readonly touch = new Vector3();
  isBoosted = false;

  constructor() {
    addEventListener("keydown", (event) => this.press(event), { capture: true });
    addEventListener("keyup", (event) => {
      this.isBoosted = event.shiftKey;
      // macOS reports no release of a key while Command is down.
      if (event.key === "Meta") this.held.clear();
      this.held.delete(event.code);
    });
    addEventListener("blur", () => this.held.clear());

    const stick = element("stick");
    track(stick, (event) => this.push(stick, event));
    track(element("rise"), (event) => (this.touch.y = event ? 1 : 0));
    track(element("sink"), (event) => (this.touch.y = event ? -1 : 0));
  }

  /** To the right, up and ahead, each from −1 to 1. */
  get heading(): Vector3 {
    const heading = this.touch.clone();
    for (const code of this.held) heading.add(new Vector3(...(HEADINGS[code] ?? [])));
    return heading.clampScalar(-1, 1);
  }

  private press(event: KeyboardEvent): void {
    this.isBoosted = event.shiftKey;
    if (!HEADINGS[event.code] || isTyping(event) || event.ctrlKey || event.metaKey) return;
    // Someone who has come to a control by Tab needs Space to work it.
    if (event.code === "Space" && document.querySelector(":focus-visible")) return;
    takeKey(event);
    this.held.add(event.code);
  }

  private push(stick: HTMLElement, event?: PointerEvent): void {
    const { left, top, width } = stick.getBoundingClientRect();
    const lean = new Vector3();
    if (event) lean.set(event.clientX - left, event.clientY - top, width / 2).subScalar(width / 2);
    lean.divideScalar(width / 2).clampLength(0, 1);
    this.touch.set(lean.x, this.touch.y, -lean.y);
    element("knob").style.translate = `${60 * lean.x}% ${60 * lean.y}%`;
  }
}
