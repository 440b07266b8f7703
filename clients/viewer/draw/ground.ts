/**
 * The chunks of a view as three.js meshes.
 *
 * Commits dissolve into each other. Each pixel has a delay of its own, and shows the ground as it
 * was that long ago. So each pixel shows one whole commit, and no mix of two can open a crack.
 */
import * as THREE from "three";
import {
  type Chunk,
  type Commit,
  decodeMesh,
  type Info,
  keyOf,
  type Mesh,
  placementOf,
} from "../../src/index.js";
import { blendMaterials } from "./borders.js";
import { Palette } from "./palette.js";
import { createSurface } from "./surface.js";

const FADE_SECONDS = 0.45;
const EDIT_FADE_SECONDS = 0.08;
const CHUNK_UNITS = 32768;

export interface Piece {
  chunk: Chunk;
  mesh: Mesh;
  object: THREE.Mesh;
  /** When it came and went, by the ground's clock, on which a fade takes 1. */
  added: number;
  removed: number;
}

function createObject(chunk: Chunk, mesh: Mesh): THREE.Mesh {
  const { positions, normals, indices } = mesh;
  const geometry = new THREE.BufferGeometry()
    .setIndex(new THREE.BufferAttribute(indices, 1))
    .setAttribute("position", new THREE.BufferAttribute(positions, 3))
    .setAttribute("normal", new THREE.BufferAttribute(normals, 3))
    .setAttribute("blend", new THREE.BufferAttribute(blendMaterials(mesh), 3));
  const cube = new THREE.Box3(new THREE.Vector3(), new THREE.Vector3().setScalar(CHUNK_UNITS));
  geometry.boundingSphere = cube.getBoundingSphere(new THREE.Sphere());

  const { corner, unit } = placementOf(chunk, 1);
  const object = new THREE.Mesh(geometry);
  object.position.set(...corner);
  object.scale.setScalar(unit);
  object.castShadow = object.receiveShadow = true;
  return object;
}

export class Ground {
  readonly group = new THREE.Group();
  /** Those of the last commit, by `keyOf`. */
  readonly pieces = new Map<string, Piece>();
  triangles = 0;

  private readonly fading = new Set<Piece>();
  private readonly palette = new Palette();
  private readonly uniforms = {
    palette: { value: this.palette.texture },
    byLevel: { value: false },
    delays: { value: new THREE.Vector2() },
  };
  private readonly steadySurface = createSurface(this.uniforms, false);
  private readonly fadingSurface = createSurface(this.uniforms, true);
  private clock = 0;
  /** The clock runs fast until then, so that an edit shows at once. */
  private hurryUntil = 0;
  private revision?: number;

  constructor(private info: Info) {
    this.palette.fill(info);
  }

  get isFading(): boolean {
    return this.fading.size > 0;
  }

  /** `info` is that of the world that the commit came from. */
  apply({ removed, added, revision }: Commit<"packed">, info: Info): void {
    const isEdit = revision !== (this.revision ?? revision) && added.length + removed.length > 0;
    if (isEdit) this.hurryUntil = this.clock + 1;
    this.revision = revision;
    for (const chunk of removed) this.remove(chunk);
    for (const chunk of added) this.add(chunk);
    if (info !== this.info) this.palette.fill((this.info = info));
  }

  /** Takes new colours at once. Those of other ground wait for its first commit. */
  recolor(info: Info): void {
    if (info.ground === this.info.ground) this.palette.fill((this.info = info));
  }

  setWireframe(on: boolean): void {
    this.steadySurface.wireframe = this.fadingSurface.wireframe = on;
  }

  colorByLevel(on: boolean): void {
    this.uniforms.byLevel.value = on;
  }

  /** Moves the fades on. Returns whether there were any. */
  advance(seconds: number): boolean {
    if (!this.isFading) return false;
    this.clock += seconds / (this.clock < this.hurryUntil ? EDIT_FADE_SECONDS : FADE_SECONDS);
    for (const piece of this.fading) {
      if (this.clock - piece.removed >= 1) this.discard(piece);
      else if (this.clock - piece.added >= 1 && piece.removed === Infinity) this.endFade(piece);
    }
    return true;
  }

  private add(chunk: Chunk): void {
    const mesh = decodeMesh(chunk);
    const object = createObject(chunk, mesh);
    const piece = { chunk, mesh, object, added: this.clock, removed: Infinity };
    this.group.add(object);
    this.pieces.set(keyOf(chunk), piece);
    this.triangles += chunk.triangles;
    this.beginFade(piece);
  }

  private remove(chunk: Chunk): void {
    const piece = this.pieces.get(keyOf(chunk));
    if (!piece) return;
    this.pieces.delete(keyOf(chunk));
    this.triangles -= chunk.triangles;
    piece.removed = this.clock;
    piece.object.castShadow = false;
    // No frame has shown it. This also bounds the memory of a tab that draws none.
    if (piece.added === piece.removed) this.discard(piece);
    else this.beginFade(piece);
  }

  private beginFade(piece: Piece): void {
    this.fading.add(piece);
    piece.object.material = this.fadingSurface;
    piece.object.onBeforeRender = () => {
      const gone = Math.max(this.clock - piece.removed, -1);
      this.uniforms.delays.value.set(gone, this.clock - piece.added);
      this.fadingSurface.uniformsNeedUpdate = true;
    };
  }

  private endFade(piece: Piece): void {
    this.fading.delete(piece);
    piece.object.material = this.steadySurface;
    piece.object.onBeforeRender = () => undefined;
  }

  private discard(piece: Piece): void {
    this.fading.delete(piece);
    piece.object.removeFromParent().geometry.dispose();
  }
}
