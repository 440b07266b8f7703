/** The colours of the materials and of the levels, as the two rows of a texture. */
import * as THREE from "three";
import type { Color, Info } from "../../src/index.js";

const IDS = 256;

export function colorOfLevel(lod: number): Color {
  const hex = new THREE.Color().setHSL((lod * 0.15) % 1, 0.6, 0.55, THREE.SRGBColorSpace).getHex();
  return [hex >> 16, (hex >> 8) & 255, hex & 255];
}

export class Palette {
  private readonly texels = new Uint8Array(2 * 4 * IDS).fill(128);
  readonly texture = new THREE.DataTexture(this.texels, IDS, 2);

  fill({ materials, max_lod }: Info): void {
    for (const { id, color } of Object.values(materials)) this.texels.set(color, 4 * id);
    for (let lod = 0; lod <= max_lod; lod++) this.texels.set(colorOfLevel(lod), 4 * (IDS + lod));
    this.texture.colorSpace = THREE.SRGBColorSpace;
    this.texture.needsUpdate = true;
  }
}
