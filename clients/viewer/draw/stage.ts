/** The renderer and its camera. It draws only when something has changed. */
import * as THREE from "three";
import type { Eye } from "../motion/eye.js";
import { light } from "./light.js";
import { createSky } from "./sky.js";
import { Sun } from "./sun.js";

/** The scene's origin moves by this many cells, which every wavelength of the shader divides. */
const ORIGIN_STEP = 1024;
const FIELD_OF_VIEW_DEGREES = 55;

export class Stage {
  /** What is drawn. Its coordinates are the world's, in cells. */
  readonly world = new THREE.Group();

  private readonly scene = new THREE.Scene();
  private readonly camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW_DEGREES);
  private readonly renderer: THREE.WebGLRenderer;
  private readonly sun = new Sun(devicePixelRatio * Math.max(innerWidth, innerHeight));
  private isStale = true;
  /** The shadows are of another origin, or are lost. */
  private needsShadows = true;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly eye: Eye,
    private readonly cell: number,
  ) {
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    this.scene.add(createSky(), this.sun, this.sun.target, this.world);
    canvas.addEventListener("webglcontextrestored", () => this.resize());
    addEventListener("resize", () => this.resize());
    this.resize();
  }

  /** Ground that is nearer to the camera than this many metres may be cut open. */
  get clearance(): number {
    return 2.5 * this.camera.near * this.cell;
  }

  setRadius(metres: number): void {
    const radius = (light.radius.value = metres / this.cell);
    // Depth has too few bits for a near plane that is very much nearer than the far one.
    this.camera.near = Math.max(0.15, radius / 100000);
    this.camera.far = 1.5 * radius;
    this.resize();
  }

  /** The direction in which a point of the window looks. */
  directionAt(x: number, y: number): THREE.Vector3 {
    return new THREE.Vector3((2 * x) / innerWidth - 1, 1 - (2 * y) / innerHeight, 0)
      .applyMatrix4(this.camera.projectionMatrixInverse)
      .normalize()
      .applyQuaternion(this.eye.rotation);
  }

  invalidate(): void {
    this.isStale = true;
  }

  /** Draws the shadows again too. Call it when the ground has changed. */
  relight(): void {
    this.sun.invalidate();
    this.invalidate();
  }

  /** `altitude` is in metres, and `air` is as in `light`. Returns whether it drew anything. */
  draw(altitude: number, air: number): boolean {
    this.placeCamera();
    light.air.value = air;
    if (this.needsShadows) this.sun.invalidate();
    const isRelit = this.sun.follow(this.camera.position, altitude / this.cell, this.needsShadows);
    if (!this.isStale && !isRelit) return false;
    this.isStale = this.needsShadows = false;
    this.renderer.render(this.scene, this.camera);
    return true;
  }

  private placeCamera(): void {
    const cells = this.eye.position.clone().divideScalar(this.cell);
    const origin = light.origin.value;
    if (cells.distanceTo(origin) > ORIGIN_STEP) {
      origin.copy(cells).divideScalar(ORIGIN_STEP).round().multiplyScalar(ORIGIN_STEP);
      const shift = this.world.position.clone().add(origin);
      this.world.position.sub(shift);
      this.sun.position.sub(shift);
      this.sun.target.position.sub(shift);
      this.needsShadows = true;
    }
    this.camera.position.subVectors(cells, origin);
    this.camera.quaternion.copy(this.eye.rotation);
    light.up.value.copy(this.eye.up);
  }

  private resize(): void {
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(innerWidth, innerHeight, false);
    this.camera.aspect = innerWidth / innerHeight;
    // A tall window gets the same angle across as a square one, within reason.
    this.camera.zoom = THREE.MathUtils.clamp(this.camera.aspect, 0.6, 1);
    this.camera.updateProjectionMatrix();
    this.needsShadows = true;
  }
}
