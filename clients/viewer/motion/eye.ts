/** Where the camera is, and how it is turned. Lengths are metres. */
import { MathUtils, Matrix4, Quaternion, Vector3 } from "three";

const STEEPEST_PITCH = Math.PI / 2;
const LEVELLING_SECONDS = 0.25;
const RIGHT = new Vector3(1, 0, 0);

export class Eye {
  readonly position = new Vector3();
  readonly rotation = new Quaternion();
  /** The direction that is at the top of the window. It is +y, except near a planet. */
  readonly up = new Vector3(0, 1, 0);

  get forward(): Vector3 {
    return new Vector3(0, 0, -1).applyQuaternion(this.rotation);
  }

  get right(): Vector3 {
    return RIGHT.clone().applyQuaternion(this.rotation);
  }

  /** Degrees to the left of −z, and above the plane of x and z. */
  get angles(): [left: number, up: number] {
    const { x, y, z } = this.forward;
    const isVertical = Math.hypot(x, z) < 1e-6;
    const left = isVertical ? Math.atan2(-this.right.z, this.right.x) : Math.atan2(-x, -z);
    return [MathUtils.radToDeg(left), MathUtils.radToDeg(Math.atan2(y, Math.hypot(x, z)))];
  }

  set angles([left, up]: [number, number]) {
    this.up.set(0, 1, 0);
    this.rotation.identity();
    this.turn(MathUtils.degToRad(left), MathUtils.degToRad(up));
  }

  face({ x, y, z }: Vector3): void {
    const radians = [Math.atan2(-x, -z), Math.atan2(y, Math.hypot(x, z))] as const;
    this.angles = [MathUtils.radToDeg(radians[0]), MathUtils.radToDeg(radians[1])];
  }

  /** The angles are radians. */
  turn(left: number, up: number): void {
    const pitch = Math.PI / 2 - this.forward.angleTo(this.up);
    const rise = MathUtils.clamp(pitch + up, -STEEPEST_PITCH, STEEPEST_PITCH) - pitch;
    this.rotation
      .premultiply(new Quaternion().setFromAxisAngle(this.up, left))
      .multiply(new Quaternion().setFromAxisAngle(RIGHT, rise))
      .normalize();
  }

  /** Faces the horizon of another up, unless that is in sight already. */
  stand(up: Vector3): void {
    const isSteep = Math.abs(this.forward.dot(up)) > 0.5;
    const ahead = isSteep ? up.clone().cross(this.right) : this.forward;
    this.rotation.setFromRotationMatrix(new Matrix4().lookAt(new Vector3(), ahead, up));
    this.up.copy(up);
  }

  /** Turns the whole eye with the horizon, as when it goes round a planet. */
  tilt(turn: Quaternion): void {
    this.rotation.premultiply(turn).normalize();
    this.up.applyQuaternion(turn).normalize();
  }

  /** Eases towards another up, and keeps the line of sight. Returns whether it moved. */
  level(up: Vector3, seconds: number): boolean {
    const angle = this.up.angleTo(up);
    if (angle < 1e-4) return false;
    const part = angle < 0.003 ? 1 : 1 - Math.exp(-seconds / LEVELLING_SECONDS);
    const turn = new Quaternion().slerp(new Quaternion().setFromUnitVectors(this.up, up), part);
    this.up.applyQuaternion(turn).normalize();
    this.rotation.setFromRotationMatrix(new Matrix4().lookAt(new Vector3(), this.forward, this.up));
    return true;
  }
}
