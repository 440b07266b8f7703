/** The chunks of a view, as three.js meshes. */
import {
  type Chunk,
  type Commit,
  decodeMesh,
  type Info,
  keyOf,
  placementOf,
  type Vec3,
} from "terraind-client";
import * as THREE from "three";
import { REACH } from "../shared/rules.js";

const SURFACE = new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true });
// Each triangle takes the colour of one vertex, which keeps materials' borders crisp.
SURFACE.onBeforeCompile = (shader) => {
  const flat = "flat varying vec4 vColor;";
  shader.vertexShader = shader.vertexShader.replace("#include <color_pars_vertex>", flat);
  shader.fragmentShader = shader.fragmentShader.replace("#include <color_pars_fragment>", flat);
};

export type Target = { position: Vec3; normal: Vec3; material: string; distance: number };

/** A shade near 1 that depends only on the place, so that chunks agree along their borders. */
function speckle(x: number, y: number, z: number): number {
  const noise = 4096 * Math.sin(12.7 * x + 31.1 * y + 74.3 * z);
  return 0.92 + 0.16 * (noise - Math.floor(noise));
}

export class Ground {
  readonly group = new THREE.Group();

  private readonly meshes = new Map<string, THREE.Mesh>();
  private readonly materials = new Map<number, { name: string; color: THREE.Color }>();

  setMaterials({ materials }: Info): void {
    for (const [name, { id, color }] of Object.entries(materials))
      this.materials.set(id, { name, color: new THREE.Color(`rgb(${color.join()})`) });
  }

  apply({ removed, added }: Commit<"packed">, info: Info): void {
    for (const chunk of removed) {
      this.meshes.get(keyOf(chunk))?.removeFromParent().geometry.dispose();
      this.meshes.delete(keyOf(chunk));
    }
    for (const chunk of added) {
      const mesh = this.meshOf(chunk, info.cell_size);
      this.meshes.set(keyOf(chunk), mesh);
      this.group.add(mesh);
    }
  }

  colorOf(material: string): THREE.Color {
    const found = [...this.materials.values()].find(({ name }) => name === material);
    return found?.color ?? new THREE.Color();
  }

  /** The drawn ground under the crosshair. It is only a hint: the backend casts its own ray. */
  target(origin: THREE.Vector3, aim: THREE.Vector3): Target | undefined {
    const [hit] = new THREE.Raycaster(origin, aim, 0, REACH).intersectObject(this.group);
    if (!hit?.face) return undefined;
    const id = (hit.object.userData.materials as Uint8Array)[hit.face.a] as number;
    return {
      position: hit.point.toArray(),
      normal: hit.face.normal.toArray(),
      material: this.materials.get(id)?.name ?? "",
      distance: hit.distance,
    };
  }

  private meshOf(chunk: Chunk, cellSize: number): THREE.Mesh {
    const { positions, normals, materials, indices } = decodeMesh(chunk);
    const geometry = new THREE.BufferGeometry()
      .setIndex(new THREE.BufferAttribute(indices, 1))
      .setAttribute("position", new THREE.Float32BufferAttribute(positions, 3))
      .setAttribute("normal", new THREE.BufferAttribute(normals, 3));
    const { corner, unit } = placementOf(chunk, cellSize);
    const mesh = new THREE.Mesh(geometry, SURFACE);
    mesh.position.set(...corner);
    mesh.scale.setScalar(unit);
    mesh.updateMatrixWorld();
    mesh.castShadow = mesh.receiveShadow = true;
    mesh.userData.materials = materials;
    this.paint(mesh, materials);
    return mesh;
  }

  private paint(mesh: THREE.Mesh, materials: Uint8Array): void {
    const colors = new Float32Array(3 * materials.length);
    const [color, at] = [new THREE.Color(), new THREE.Vector3()];
    materials.forEach((id, vertex) => {
      mesh.getVertexPosition(vertex, at).applyMatrix4(mesh.matrixWorld);
      color.copy(this.materials.get(id)?.color ?? color);
      color.multiplyScalar(speckle(at.x, at.y, at.z)).toArray(colors, 3 * vertex);
    });
    mesh.geometry.setAttribute("color", new THREE.BufferAttribute(colors, 3));
  }
}
