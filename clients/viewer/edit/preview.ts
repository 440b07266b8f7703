/** A ghost of the brush. Its buried part shows faintly through the ground. In cells. */
import * as THREE from "three";
import type { Kind } from "../../src/index.js";

const GEOMETRIES: Record<Kind, THREE.BufferGeometry> = {
  sphere: new THREE.SphereGeometry(1, 32, 16),
  box: new THREE.BoxGeometry(2, 2, 2),
  cylinder: new THREE.CylinderGeometry(1, 1, 2, 32),
  capsule: new THREE.CapsuleGeometry(1, 2, 8, 32),
};

function createGhost(opacity: number, depthTest: boolean) {
  const material = new THREE.MeshBasicMaterial({ transparent: true, depthWrite: false });
  return new THREE.Mesh(GEOMETRIES.sphere, Object.assign(material, { opacity, depthTest }));
}

export class Preview extends THREE.Group {
  private readonly ghosts = [createGhost(0.45, true), createGhost(0.12, false)];

  constructor() {
    super();
    this.add(...this.ghosts);
    this.visible = false;
  }

  show(kind: Kind, center: THREE.Vector3, radius: number, color: string): void {
    this.visible = true;
    this.position.copy(center);
    this.scale.setScalar(radius);
    for (const ghost of this.ghosts) {
      ghost.geometry = GEOMETRIES[kind];
      ghost.material.color.set(color);
    }
  }
}
