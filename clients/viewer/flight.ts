/** Flies the camera by the keys, and turns it by dragging. */
import * as THREE from "three";
import { isTyping } from "./hud.js";

const RADIANS_PER_PIXEL = 0.003;
const DRAG_PIXELS = 5;
const BOOST = 6;

const HEADINGS: Record<string, [right: number, up: number, back: number]> = {
  KeyW: [0, 0, -1],
  KeyS: [0, 0, 1],
  KeyA: [-1, 0, 0],
  KeyD: [1, 0, 0],
  KeyE: [0, 1, 0],
  KeyQ: [0, -1, 0],
  ArrowUp: [0, 0, -1],
  ArrowDown: [0, 0, 1],
  ArrowLeft: [-1, 0, 0],
  ArrowRight: [1, 0, 0],
};

export class Flight {
  private readonly held = new Set<string>();
  private press?: { x: number; y: number; travel: number };
  private turned = false;

  /** `speed` is in metres per second. A press that does not drag counts as a click. */
  constructor(
    private readonly camera: THREE.Camera,
    canvas: HTMLCanvasElement,
    private readonly speed: number,
    onClick: (event: PointerEvent) => void,
  ) {
    addEventListener("keydown", (event) => isTyping(event) || this.held.add(event.code));
    addEventListener("keyup", (event) => this.held.delete(event.code));
    addEventListener("blur", () => this.held.clear());
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.press = { x: event.clientX, y: event.clientY, travel: 0 };
    });
    canvas.addEventListener("pointermove", (event) => this.drag(event));
    canvas.addEventListener("pointerup", (event) => {
      if (this.press && this.press.travel < DRAG_PIXELS) onClick(event);
      this.press = undefined;
    });
  }

  /** Returns whether the camera has moved or turned. */
  advance(seconds: number): boolean {
    const heading = new THREE.Vector3();
    for (const code of this.held) {
      const [right, up, back] = HEADINGS[code] ?? [0, 0, 0];
      heading.add(new THREE.Vector3(right, 0, back).applyQuaternion(this.camera.quaternion));
      heading.y += up;
    }
    const boosted = this.held.has("ShiftLeft") || this.held.has("ShiftRight");
    this.camera.position.addScaledVector(
      heading.normalize(),
      this.speed * seconds * (boosted ? BOOST : 1),
    );
    const changed = this.turned || heading.lengthSq() > 0;
    this.turned = false;
    return changed;
  }

  private drag({ clientX: x, clientY: y }: PointerEvent): void {
    if (!this.press) return;
    const [right, down] = [x - this.press.x, y - this.press.y];
    this.press = { x, y, travel: this.press.travel + Math.hypot(right, down) };
    if (this.press.travel < DRAG_PIXELS) return;
    const { rotation } = this.camera;
    rotation.y -= right * RADIANS_PER_PIXEL;
    rotation.x = THREE.MathUtils.clamp(
      rotation.x - down * RADIANS_PER_PIXEL,
      -Math.PI / 2,
      Math.PI / 2,
    );
    this.turned = true;
  }
}
