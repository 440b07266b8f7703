/** What makes digging feel like digging: the tool in hand, a block's outline, and flying chips. */
import type { Vec3 } from "terraind-client";
import * as THREE from "three";
import { GRAVITY, SWING_TIME } from "../shared/rules.js";
import { discard, part, pick, spade } from "./models.js";

const CHIP_TIME = 0.7;
const MOST_CHIPS = 200;

export class Effects {
  readonly group = new THREE.Group();
  /** Add this to the camera. */
  readonly hand = new THREE.Group();

  private readonly blockLook = new THREE.MeshLambertMaterial();
  private readonly held = {
    spade: spade(),
    pick: pick(),
    block: new THREE.Mesh(
      new THREE.BoxGeometry(0.16, 0.16, 0.16).translate(0, 0.15, 0),
      this.blockLook,
    ),
  };
  private readonly outline = new THREE.LineSegments(
    new THREE.EdgesGeometry(new THREE.BoxGeometry()),
  );
  private chips: { model: THREE.Mesh; velocity: THREE.Vector3; age: number }[] = [];
  private sinceSwing = SWING_TIME;

  constructor() {
    this.hand.add(...Object.values(this.held)).traverse((each) => (each.castShadow = false));
    // The hand is small and near, so that it stays inside the player's capsule and out of walls.
    this.hand.position.set(0.2, -0.2, -0.22);
    this.hand.scale.setScalar(0.36);
    this.group.add(this.outline);
  }

  hold(item: keyof Effects["held"], color: THREE.Color): void {
    for (const [name, model] of Object.entries(this.held)) model.visible = name === item;
    this.blockLook.color = color;
  }

  outlineBlock(center?: Vec3): void {
    this.outline.visible = center !== undefined;
    if (center) this.outline.position.set(...center);
  }

  swing(): void {
    this.sinceSwing = 0;
  }

  scatter(position: Vec3, color: THREE.Color): void {
    for (let i = 0; i < 12 && this.chips.length < MOST_CHIPS; i++) {
      const model = part(new THREE.TetrahedronGeometry(0.06 + 0.1 * Math.random()), color);
      const velocity = new THREE.Vector3().randomDirection().multiplyScalar(3);
      model.position.set(...position).addScaledVector(velocity, 0.15);
      this.chips.push({ model, velocity: velocity.setY(velocity.y + 3), age: 0 });
      this.group.add(model);
    }
  }

  update(seconds: number): void {
    this.sinceSwing = Math.min(this.sinceSwing + seconds, SWING_TIME);
    const stroke = Math.sin((Math.PI * this.sinceSwing) / SWING_TIME);
    this.hand.rotation.set(-0.35 - 0.9 * stroke, 0.3, 0.1 + 0.3 * stroke);

    for (const chip of this.chips) {
      chip.age += seconds;
      chip.velocity.y -= GRAVITY * seconds;
      chip.model.rotateX(9 * seconds).position.addScaledVector(chip.velocity, seconds);
      if (chip.age >= CHIP_TIME) discard(chip.model);
    }
    this.chips = this.chips.filter(({ age }) => age < CHIP_TIME);
  }
}
