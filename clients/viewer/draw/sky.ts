/** The sky is a box around the camera, drawn behind all else. */
import * as THREE from "three";
import { light, LIGHT_GLSL } from "./light.js";

const vertexShader = `
  varying vec3 heading;
  void main() {
    heading = position;
    gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww;
  }`;

const fragmentShader = `
  ${LIGHT_GLSL}
  varying vec3 heading;
  void main() {
    vec3 ray = normalize(heading);
    float sun = max(dot(ray, toSun), 0.0);
    float glare = 0.5 * pow(sun, 300.0) + smoothstep(0.9996, 0.9998, sun);
    gl_FragColor = vec4(skyAt(ray) + sunlight * glare, 1.0);
    #include <colorspace_fragment>
  }`;

export function createSky(): THREE.Mesh {
  const material = new THREE.ShaderMaterial({
    side: THREE.BackSide,
    depthTest: false,
    depthWrite: false,
    uniforms: light,
    vertexShader,
    fragmentShader,
  });
  const sky = new THREE.Mesh(new THREE.BoxGeometry(1000, 1000, 1000), material);
  sky.frustumCulled = false;
  sky.renderOrder = -1;
  return sky;
}
