/**
 * Tests against the triangles that are drawn. They need no reply from the daemon, so they are in
 * time for each frame, and they work in every role. Lengths are metres.
 */
import { Box3, Ray, Triangle, Vector3 } from "three";
import type { Ground, Piece } from "../draw/ground.js";

const CHUNK_UNITS = 32768;
const MOST_SLIDES = 3;

export interface Touch {
  distance: number;
  /** Out of the solid. */
  normal: Vector3;
  /** Whether the ray leaves the solid here. */
  isExit: boolean;
}

const cubeAround = (center: Vector3, reach: number): Box3 =>
  new Box3().expandByPoint(center).expandByScalar(reach);

export class Obstacles {
  constructor(
    private readonly ground: Ground,
    private readonly cell: number,
  ) {}

  cast(origin: Vector3, direction: Vector3, reach: number): Touch | undefined {
    const ray = new Ray(origin, direction);
    const path = new Box3().setFromPoints([origin, ray.at(reach, new Vector3())]);
    const point = new Vector3();
    let first: Touch | undefined;
    for (const triangle of this.trianglesIn(path, ray)) {
      if (!ray.intersectTriangle(triangle.a, triangle.b, triangle.c, false, point)) continue;
      const distance = point.distanceTo(origin);
      if (distance > (first?.distance ?? reach)) continue;
      const normal = triangle.getNormal(new Vector3());
      first = { distance, normal, isExit: normal.dot(direction) > 0 };
    }
    return first;
  }

  /** Whether any ground may lie within `reach` of a point, along each axis. */
  isNear(point: Vector3, reach: number): boolean {
    return !this.trianglesIn(cubeAround(point, reach)).next().done;
  }

  /** Moves a ball, which slides along the ground that it meets. */
  slide(center: Vector3, radius: number, motion: Vector3): void {
    const rest = motion.clone();
    for (let slides = 0; slides < MOST_SLIDES && rest.lengthSq() > 0; slides++) {
      const direction = rest.clone().normalize();
      const touch = this.cast(center, direction, rest.length() + radius);
      const free = touch && !touch.isExit ? Math.max(touch.distance - radius, 0) : rest.length();
      center.addScaledVector(direction, free);
      this.pushClear(center, radius);
      if (!touch || touch.isExit) return;
      rest.addScaledVector(direction, -free).projectOnPlane(touch.normal);
    }
  }

  /** Moves a ball away from the nearest ground, if that is within its radius. */
  pushClear(center: Vector3, radius: number): void {
    const point = new Vector3();
    const away = new Vector3(Infinity);
    for (const triangle of this.trianglesIn(cubeAround(center, radius))) {
      triangle.closestPointToPoint(center, point).subVectors(center, point);
      if (point.lengthSq() < away.lengthSq()) away.copy(point);
    }
    const gap = away.length();
    if (gap < radius) center.add(away.setLength(radius - gap));
  }

  /** It gives the same object each time. With a ray, it skips the chunks that the ray misses. */
  private *trianglesIn(box: Box3, ray?: Ray): Generator<Triangle> {
    const bounds = new Box3();
    for (const piece of this.ground.pieces.values()) {
      const { position, scale } = piece.object;
      bounds.min.copy(position).multiplyScalar(this.cell);
      bounds.max.copy(bounds.min).addScalar(CHUNK_UNITS * scale.x * this.cell);
      if (bounds.intersectsBox(box) && (ray?.intersectsBox(bounds) ?? true))
        yield* trianglesOf(piece, box, bounds.min, scale.x * this.cell);
    }
  }
}

function* trianglesOf(
  { mesh }: Piece,
  box: Box3,
  corner: Vector3,
  unit: number,
): Generator<Triangle> {
  const { positions, indices } = mesh;
  const low = box.min.clone().sub(corner).divideScalar(unit).toArray();
  const high = box.max.clone().sub(corner).divideScalar(unit).toArray();
  // A vertex has a bit for each face of the box that it is beyond.
  const sides = new Uint8Array(positions.length / 3);
  for (const axis of [0, 1, 2] as const) {
    for (let vertex = 0; vertex < sides.length; vertex++) {
      const at = positions[3 * vertex + axis] ?? 0;
      const side = at < low[axis] ? 1 : at > high[axis] ? 8 : 0;
      sides[vertex] = (sides[vertex] ?? 0) | (side << axis);
    }
  }
  const triangle = new Triangle();
  for (let i = 0; i < indices.length; i += 3) {
    const [a, b, c] = [indices[i] ?? 0, indices[i + 1] ?? 0, indices[i + 2] ?? 0];
    if ((sides[a] ?? 0) & (sides[b] ?? 0) & (sides[c] ?? 0)) continue;
    triangle.a
      .fromArray(positions, 3 * a)
      .multiplyScalar(unit)
      .add(corner);
    triangle.b
      .fromArray(positions, 3 * b)
      .multiplyScalar(unit)
      .add(corner);
    triangle.c
      .fromArray(positions, 3 * c)
      .multiplyScalar(unit)
      .add(corner);
    yield triangle;
  }
}
