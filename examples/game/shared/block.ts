import type { Vec3 } from "terraind-client";

/**
 * The centre of the 1 m block that would be built on a surface. With 0.5 m cells its faces lie
 * halfway between samples, so it holds exactly 1 m³ and has the same bevel all round.
 */
export function blockAt([x, y, z]: Vec3, [nx, ny, nz]: Vec3): Vec3 {
  const snap = (at: number, out: number): number => Math.round(at + out / 2 - 0.25) + 0.25;
  return [snap(x, nx), snap(y, ny), snap(z, nz)];
}
