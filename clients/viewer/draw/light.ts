/** The uniforms that the sky and the ground share. Lengths are cells. */
import * as THREE from "three";

export const light = {
  toSun: { value: new THREE.Vector3() },
  up: { value: new THREE.Vector3(0, 1, 0) },
  sunlight: { value: new THREE.Color("#fff4e2") },
  haze: { value: new THREE.Color("#cfdfec") },
  /** It is 1 in the air, and 0 in the space around a planet. */
  air: { value: 1 },
  /** Nothing lies beyond the view's radius, so the haze is complete there. */
  radius: { value: 1 },
  /** The scene's origin in the world. It stays near the camera, where floats are precise. */
  origin: { value: new THREE.Vector3() },
};

export const LIGHT_GLSL = `
  uniform vec3 toSun, up, sunlight, haze;
  uniform float air, radius;
  uniform ivec3 origin;

  vec3 skyAt(vec3 ray) {
    float height = smoothstep(0.0, 1.0, pow(max(dot(ray, up), 0.0), 0.5));
    vec3 day = mix(haze, vec3(0.08, 0.27, 0.67), height);
    day = mix(day, vec3(0.3, 0.47, 0.72), smoothstep(0.1, 0.9, -dot(ray, up)));
    day += 0.3 * height * sunlight * pow(max(dot(ray, toSun), 0.0), 12.0);
    return mix(vec3(0.004, 0.007, 0.018), day, air * air);
  }`;
