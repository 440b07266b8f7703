/** Sorts what a pointer does on the canvas into clicks, holds, drags and scrolls. */

export interface Point {
  x: number;
  y: number;
}

export interface GestureHandlers {
  /** The pointer is over this point, or has left the canvas. */
  hover(point?: Point): void;
  /** By so many pixels. */
  drag(right: number, down: number): void;
  /** `isOther` is for the right button, or the left with Alt. */
  click(point: Point, isOther: boolean): void;
  /** A press has rested. If this returns true, the press lasts until `release`, and is no drag. */
  hold(isOther: boolean): boolean;
  release(): void;
  /** By one notch: 1 is away from the user, and −1 is towards them. */
  scroll(step: number): void;
}

const DRAG_PIXELS = 6;
const HOLD_MS = 220;
const NOTCH_PIXELS = 50;
const MIDDLE_BUTTON = 1;
const RIGHT_BUTTON = 2;

interface Press extends Point {
  pointerId: number;
  kind: "click" | "drag" | "hold";
  timer?: number;
}

const pointOf = ({ clientX, clientY }: MouseEvent): Point => ({ x: clientX, y: clientY });
const isOther = ({ button, altKey }: MouseEvent): boolean => button === RIGHT_BUTTON || altKey;

export class Gestures {
  private press?: Press;
  private mayBeClick = false;
  private scrolled = 0;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly handlers: GestureHandlers,
  ) {
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.begin(event);
    });
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerleave", () => handlers.hover());
    canvas.addEventListener("pointerup", (event) => this.end(event.pointerId, true));
    canvas.addEventListener("pointercancel", (event) => this.end(event.pointerId, false));
    canvas.addEventListener("wheel", (event) => this.scroll(event), { passive: true });
    addEventListener("blur", () => this.end(this.press?.pointerId, false));
    // Only this event counts clicks, so that a double click can be one. A tap brings it too.
    canvas.addEventListener("mouseup", (event) => {
      if (this.mayBeClick && event.detail <= 1) handlers.click(pointOf(event), isOther(event));
      this.mayBeClick = false;
    });
  }

  private begin(event: PointerEvent): void {
    this.mayBeClick = false;
    if (this.press) return;
    const mayEdit = event.button !== MIDDLE_BUTTON && event.button <= RIGHT_BUTTON;
    const { pointerId } = event;
    const press: Press = { ...pointOf(event), pointerId, kind: mayEdit ? "click" : "drag" };
    press.timer = window.setTimeout(() => {
      if (press.kind === "click" && this.handlers.hold(isOther(event))) press.kind = "hold";
    }, HOLD_MS);
    this.press = press;
    this.handlers.hover(pointOf(event));
  }

  private move(event: PointerEvent): void {
    const { press } = this;
    const { x, y } = pointOf(event);
    if (press && press.pointerId !== event.pointerId) return;
    if (press?.kind === "click" && Math.hypot(x - press.x, y - press.y) > DRAG_PIXELS)
      press.kind = "drag";
    if (press?.kind !== "drag") return this.handlers.hover({ x, y });
    this.handlers.hover();
    this.handlers.drag(x - press.x, y - press.y);
    Object.assign(press, { x, y });
  }

  /** A trackpad sends dozens of small events for one stroke. With Ctrl, the browser zooms. */
  private scroll({ deltaY, deltaMode, ctrlKey }: WheelEvent): void {
    if (ctrlKey) return;
    this.scrolled -= deltaMode === WheelEvent.DOM_DELTA_PIXEL ? deltaY : deltaY * NOTCH_PIXELS;
    if (Math.abs(this.scrolled) < NOTCH_PIXELS) return;
    this.handlers.scroll(Math.sign(this.scrolled));
    this.scrolled = 0;
  }

  private end(pointerId: number | undefined, isRelease: boolean): void {
    const { press } = this;
    if (!press || press.pointerId !== pointerId) return;
    clearTimeout(press.timer);
    this.press = undefined;
    this.mayBeClick = isRelease && press.kind === "click";
    if (press.kind === "hold") this.handlers.release();
  }
}
