/** The sun's direction, and its shadows, which are drawn again only when needed. In cells. */
import * as THREE from "three";
import { light } from "./light.js";

/** Where the sun stands when up is +y. */
const TO_SUN = new THREE.Vector3(-0.86, 0.42, 0.27).normalize();
const LEAST_REACH = 256;
const LEAST_TURN_RADIANS = 0.02;
const REDRAW_MS = 100;

export class Sun extends THREE.DirectionalLight {
  private isStale = true;
  private drawnAt = -Infinity;

  /** A window of `pixels` across gets shadows of about twice as many. */
  constructor(pixels: number) {
    super();
    this.castShadow = true;
    this.shadow.autoUpdate = false;
    this.shadow.bias = -0.0002;
    this.shadow.mapSize.setScalar(Math.min(THREE.MathUtils.ceilPowerOfTwo(2 * pixels), 4096));
    light.toSun.value.copy(TO_SUN);
  }

  /** Call it when the ground has changed. */
  invalidate(): void {
    this.isStale = true;
  }

  /** Follows the camera in large steps, so that shadows do not shimmer. Returns if it must draw. */
  follow(camera: THREE.Vector3, altitude: number, isUrgent: boolean): boolean {
    const turn = new THREE.Quaternion().setFromUnitVectors(
      THREE.Object3D.DEFAULT_UP,
      light.up.value,
    );
    const toSun = TO_SUN.clone().applyQuaternion(turn);
    const wanted = Math.min(Math.max(8 * altitude, LEAST_REACH), 0.6 * light.radius.value);
    const reach = this.shadow.camera.right;
    const hasMoved =
      this.target.position.distanceTo(camera) > reach / 6 ||
      Math.abs(Math.log2(wanted / reach)) > 0.6 ||
      toSun.angleTo(light.toSun.value) > LEAST_TURN_RADIANS;
    const isDue = isUrgent || performance.now() > this.drawnAt + REDRAW_MS;
    if (!(hasMoved || this.isStale) || !isDue) return false;

    if (hasMoved) this.aim(camera, toSun, wanted);
    this.drawnAt = performance.now();
    this.isStale = false;
    this.shadow.needsUpdate = true;
    return true;
  }

  private aim(center: THREE.Vector3, toSun: THREE.Vector3, reach: number): void {
    light.toSun.value.copy(toSun);
    this.target.position.copy(center);
    this.position.copy(center).add(toSun);
    const box = { left: -reach, right: reach, bottom: -reach, top: reach };
    Object.assign(this.shadow.camera, box, { near: -2 * reach, far: 2 * reach });
    this.shadow.camera.updateProjectionMatrix();
    this.shadow.normalBias = (4 * reach) / this.shadow.mapSize.x;
  }
}
