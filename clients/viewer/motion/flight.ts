/** Flies the eye, and keeps it out of the ground. */
import { Vector3 } from "three";
import type { Controls } from "./controls.js";
import type { Eye } from "./eye.js";
import type { Obstacles } from "./obstacles.js";

const CELLS_PER_SECOND = 30;
const ALTITUDES_PER_SECOND = 0.6;
const BOOST = 5;

export class Flight {
  constructor(
    private readonly eye: Eye,
    private readonly controls: Controls,
    private readonly obstacles: Obstacles,
    private readonly cell: number,
  ) {}

  /** It is faster high up, where the ground seems to pass slowly. */
  advance(seconds: number, altitude: number, clearance: number): void {
    const { eye } = this;
    const { x, y, z } = this.controls.heading;
    const speed = Math.max(CELLS_PER_SECOND * this.cell, ALTITUDES_PER_SECOND * altitude);
    const motion = new Vector3()
      .addScaledVector(eye.right, x)
      .addScaledVector(eye.up, y)
      .addScaledVector(eye.forward, z)
      .clampLength(0, 1)
      .multiplyScalar(speed * seconds * (this.controls.isBoosted ? BOOST : 1));
    this.obstacles.slide(eye.position, clearance, motion);
  }
}
