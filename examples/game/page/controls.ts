/** The keyboard and the mouse. */
import * as THREE from "three";
import type { Order } from "../shared/messages.js";

const RADIANS_A_PIXEL = 0.0025;
/** A trackpad scrolls in many small steps, which add up to one notch of a wheel. */
const NOTCH_PIXELS = 50;

export class Controls {
  /** Whether the mouse button is held. */
  isUsing = false;

  private readonly held = new Set<string>();
  /** A tap of the space bar may begin and end between two orders. */
  private hasJumped = false;
  private scrolled = 0;

  constructor(
    canvas: HTMLElement,
    private readonly camera: THREE.Camera,
    on: { key(code: string): void; wheel(steps: number): void; click(): void },
  ) {
    addEventListener("keydown", ({ code, repeat, ctrlKey, metaKey }) => {
      if (repeat || ctrlKey || metaKey) return;
      this.held.add(code);
      this.hasJumped ||= code === "Space";
      on.key(code);
    });
    addEventListener("keyup", ({ code }) => this.held.delete(code));
    addEventListener("blur", () => this.held.clear());
    addEventListener("wheel", ({ deltaY }) => {
      this.scrolled += deltaY;
      if (Math.abs(this.scrolled) < NOTCH_PIXELS) return;
      on.wheel(Math.sign(this.scrolled));
      this.scrolled = 0;
    });
    addEventListener("mouseup", () => (this.isUsing = false));
    document.addEventListener("pointerlockchange", () => (this.isUsing = false));
    canvas.addEventListener("mousedown", ({ button }) => {
      if (button !== 0) return;
      // A browser refuses for a moment after Esc, and the player then clicks again.
      if (!document.pointerLockElement) return void canvas.requestPointerLock()?.catch(() => {});
      this.isUsing = true;
      on.click();
    });
    addEventListener("mousemove", ({ movementX, movementY }) => {
      if (!document.pointerLockElement) return;
      const { rotation } = camera;
      rotation.y -= movementX * RADIANS_A_PIXEL;
      rotation.x = THREE.MathUtils.clamp(rotation.x - movementY * RADIANS_A_PIXEL, -1.57, 1.57);
    });
  }

  get aim(): THREE.Vector3 {
    return this.camera.getWorldDirection(new THREE.Vector3()).clampScalar(-1, 1);
  }

  takeWalk(): Order {
    const axis = (more: string, less: string): number =>
      Number(this.held.has(more)) - Number(this.held.has(less));
    const facing = this.camera.rotation.y;
    const { x, z } = new THREE.Vector3(axis("KeyD", "KeyA"), 0, axis("KeyS", "KeyW"))
      .applyAxisAngle(THREE.Object3D.DEFAULT_UP, facing)
      .normalize()
      .clampScalar(-1, 1);
    const jump = this.hasJumped || this.held.has("Space");
    this.hasJumped = false;
    return { type: "walk", x, z, jump, facing };
  }
}
