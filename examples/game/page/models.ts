/** The things that are drawn beside the ground, made of three.js's own shapes. */
import * as THREE from "three";
import { CSS2DObject } from "three/addons/renderers/CSS2DRenderer.js";
import { BASE_RADIUS, HALF_HEIGHT, RADIUS } from "../shared/rules.js";

const [WOOD, STEEL] = ["#8a5a32", "#c3ccd4"];

export function part(shape: THREE.BufferGeometry, color: THREE.ColorRepresentation): THREE.Mesh {
  const mesh = new THREE.Mesh(shape, new THREE.MeshLambertMaterial({ color }));
  mesh.castShadow = true;
  return mesh;
}

/** Removes a model, and frees what it holds on the GPU. */
export function discard(model: THREE.Object3D): void {
  model.removeFromParent().traverse((each) => {
    if (each instanceof CSS2DObject) each.element.remove();
    if (!(each instanceof THREE.Mesh)) return;
    const { geometry, material } = each as THREE.Mesh<THREE.BufferGeometry, THREE.Material>;
    geometry.dispose();
    material.dispose();
  });
}

function colorOf(name: string): THREE.Color {
  const hue = [...name].reduce((sum, letter) => (sum * 47 + letter.charCodeAt(0)) % 360, 0);
  return new THREE.Color(`hsl(${hue}, 75%, 58%)`);
}

function label(text: string, height: number): THREE.Object3D {
  const element = Object.assign(document.createElement("div"), { className: "label" });
  element.textContent = text;
  return new CSS2DObject(element).translateY(height);
}

export function figure(name: string): THREE.Object3D {
  const body = part(new THREE.CapsuleGeometry(RADIUS, 2 * HALF_HEIGHT, 8, 20), colorOf(name));
  const visor = new THREE.SphereGeometry(
    RADIUS + 0.02,
    16,
    6,
    1.25 * Math.PI,
    Math.PI / 2,
    1.1,
    0.55,
  );
  const pack = new THREE.BoxGeometry(0.5, 0.6, 0.25).translate(0, 0.1, RADIUS);
  return body.add(
    part(visor.translate(0, HALF_HEIGHT, 0), "#1c2b38"),
    part(pack, WOOD),
    label(name, 1.25),
  );
}

/** A flag, in a faint sphere that shows what is protected. */
export function base(owner: string): THREE.Object3D {
  const color = colorOf(owner);
  const look = { color, transparent: true, depthWrite: false };
  const sphere = new THREE.Mesh(
    new THREE.IcosahedronGeometry(BASE_RADIUS, 5),
    new THREE.MeshBasicMaterial({ ...look, opacity: 0.16 }),
  );
  const frame = new THREE.Mesh(
    sphere.geometry,
    new THREE.MeshBasicMaterial({ ...look, opacity: 0.14, wireframe: true }),
  );
  const pole = part(new THREE.CylinderGeometry(0.04, 0.04, 5).translate(0, 1.5, 0), STEEL);
  const flag = part(new THREE.BoxGeometry(1.2, 0.7, 0.02).translate(0.6, 3.6, 0), color);
  return sphere.add(frame, pole, flag);
}

export function spade(): THREE.Object3D {
  const blade = new THREE.Shape().moveTo(-0.08, 0).lineTo(0.08, 0);
  blade.quadraticCurveTo(0.1, 0.17, 0, 0.23).quadraticCurveTo(-0.1, 0.17, -0.08, 0);
  const plate = new THREE.ExtrudeGeometry(blade, { depth: 0.012, bevelEnabled: false });
  return handle().add(part(plate.translate(0, 0.25, -0.006), STEEL));
}

export function pick(): THREE.Object3D {
  const head = new THREE.TorusGeometry(0.3, 0.02, 4, 8, 1.2).rotateZ(Math.PI / 2 - 0.6);
  return handle().add(part(head.translate(0, 0.02, 0).rotateY(-1.2), STEEL));
}

const handle = (): THREE.Mesh => part(new THREE.CylinderGeometry(0.014, 0.014, 0.64), WOOD);
