/** The players and their bases. */
import type { Vec3 } from "terraind-client";
import * as THREE from "three";
import type { Figure } from "../shared/messages.js";
import { base, discard, figure } from "./models.js";

/** Figures ease towards their last known places, which hides the steps between ticks. */
const EASING_TIME = 0.05;

export class Crowd {
  readonly group = new THREE.Group();

  private readonly figures = new Map<string, { model: THREE.Object3D; goal: THREE.Vector3 }>();
  private bases: THREE.Object3D[] = [];

  setFigures(figures: Figure[], ownName: string): void {
    for (const [name, { model }] of this.figures) {
      if (figures.some((each) => each.name === name)) continue;
      discard(model);
      this.figures.delete(name);
    }
    for (const { name, position, facing } of figures) {
      const { model, goal } = this.figures.get(name) ?? this.add(name, name === ownName);
      if (goal.set(...position).distanceTo(model.position) > 10) model.position.copy(goal);
      model.rotation.y = facing;
    }
  }

  setBases(bases: [string, Vec3][]): void {
    this.bases.forEach(discard);
    this.bases = bases.map(([owner, center]) => {
      const model = base(owner);
      model.position.set(...center);
      this.group.add(model);
      return model;
    });
  }

  placeOf(name: string): THREE.Vector3 | undefined {
    return this.figures.get(name)?.model.position;
  }

  update(seconds: number): void {
    const share = 1 - Math.exp(-seconds / EASING_TIME);
    for (const { model, goal } of this.figures.values()) model.position.lerp(goal, share);
  }

  private add(name: string, isOwn: boolean): { model: THREE.Object3D; goal: THREE.Vector3 } {
    const entry = { model: isOwn ? new THREE.Object3D() : figure(name), goal: new THREE.Vector3() };
    this.figures.set(name, entry);
    this.group.add(entry.model);
    return entry;
  }
}
