/**
 * The ground's shader. Each vertex has its own material's colour, which blends into its
 * neighbours'. Noise varies only the brightness and the normal. Lengths are cells.
 */
import * as THREE from "three";
import { light, LIGHT_GLSL } from "./light.js";

// Antialiasing shades pixels whose centre is outside the triangle. With `centroid`, their normal and
// colour still come from inside it. `place` is left alone, since its derivatives are needed.
const VARYINGS = "varying vec3 place; centroid varying vec3 facing, paint;";

const vertexShader = `
  #include <common>
  #include <shadowmap_pars_vertex>
  ${VARYINGS}
  attribute vec3 blend;
  uniform sampler2D palette;
  uniform bool byLevel;
  // This is the colour's square root, in which a blend looks even.
  vec3 shade(float index, int row) {
    return sqrt(texelFetch(palette, ivec2(index, row), 0).rgb);
  }
  void main() {
    // This sum is exact before it is rounded, so chunks agree on the vertices that they share.
    vec4 worldPosition = modelMatrix * vec4(position, 1.0);
    vec4 mvPosition = viewMatrix * worldPosition;
    gl_Position = projectionMatrix * mvPosition;
    place = worldPosition.xyz;
    facing = normal;
    float lod = round(log2(1024.0 * modelMatrix[0][0]));
    paint = byLevel ? shade(lod, 1) : mix(shade(blend.x, 0), shade(blend.y, 0), blend.z / 255.0);
    vec3 transformedNormal = mat3(viewMatrix) * normal;
    #include <shadowmap_vertex>
  }`;

const MOTTLE = `
  float hash(ivec3 cell) {
    uvec3 bits = uvec3(cell) * uvec3(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du);
    uint sum = bits.x ^ bits.y ^ bits.z;
    return float((sum ^ sum >> 15) * 0x2c1b3c6du >> 8) / 16777216.0 - 0.5;
  }
  // Value noise with a wavelength of 2^octave half cells. The origin is added as an integer, so
  // no precision is lost far out. The noise fades as it nears the size of a pixel.
  float mottle(int octave, float pixel) {
    float frequency = 2.0 / float(1 << octave);
    float strength = 1.0 - smoothstep(0.15, 0.6, pixel * frequency);
    if (strength == 0.0) return 0.0;
    vec3 at = place * frequency, t = smoothstep(0.0, 1.0, fract(at));
    ivec3 cell = ivec3(floor(at)) + (origin * 2 >> octave);
    ivec2 on = ivec2(0, 1);
    vec4 edges = mix(
      vec4(hash(cell), hash(cell + on.xyx), hash(cell + on.xxy), hash(cell + on.xyy)),
      vec4(hash(cell + on.yxx), hash(cell + on.yyx), hash(cell + on.yxy), hash(cell + on.yyy)),
      t.x);
    vec2 faces = mix(edges.xz, edges.yw, t.y);
    return mix(faces.x, faces.y, t.z) * strength;
  }
  // Tilts a normal by the slope of a height that exists only in this shader.
  vec3 roughen(vec3 normal, float height) {
    vec3 right = dFdx(place), above = dFdy(place);
    float area = dot(right, cross(above, normal));
    vec3 slope = dFdx(height) * cross(above, normal) + dFdy(height) * cross(normal, right);
    return abs(area) > 0.0 ? normalize(normal - slope / area) : normal;
  }`;

const fragmentShader = `
  #include <common>
  #include <lights_pars_begin>
  #include <shadowmap_pars_fragment>
  #include <shadowmask_pars_fragment>
  ${VARYINGS}
  ${LIGHT_GLSL}
  ${MOTTLE}
  uniform vec2 delays;

  float sunshine() {
    vec3 offset = abs(vDirectionalShadowCoord[0].xyz - 0.5);
    return mix(getShadowMask(), 1.0, smoothstep(0.4, 0.5, max(offset.x, offset.y)));
  }

  void main() {
    float pixel = length(fwidth(place));
    float broad = mottle(7, pixel), middling = mottle(5, pixel);
    float fine = mottle(3, pixel), grain = mottle(0, pixel);
    vec3 normal = normalize(facing);
    float steep = air * (1.0 - smoothstep(0.6, 0.95, dot(normal, up)));
    normal = roughen(normal, (0.35 + steep) * (2.0 * middling + 1.0 * fine + 0.07 * grain));
    #ifdef FADING
      float delay = fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
      if (delay <= delays.x || delay > delays.y) discard;
    #endif

    vec3 albedo = paint * paint;
    albedo *= 1.0 + 0.2 * broad + 0.14 * middling + 0.14 * fine + 0.16 * grain;
    vec3 ambient = mix(vec3(0.15, 0.13, 0.11), vec3(0.24, 0.31, 0.42), 0.5 + 0.5 * dot(normal, up));
    ambient *= mix(0.6, 1.0, air);
    vec3 color = albedo * (ambient + 1.3 * sunlight * max(dot(normal, toSun), 0.0) * sunshine());
    // Snow in full sun would clip, and lose its relief.
    color = color / (1.0 + 0.3 * max3(color) * max3(color));

    vec3 ray = place - cameraPosition;
    float far = length(ray) / radius;
    float depth = length(ray) / max(radius, 2400.0);
    float clear = exp(-1.1 * air * pow(depth, 1.5)) * (1.0 - smoothstep(0.55, 1.0, far));
    color = mix(skyAt(normalize(ray)), color, clear);
    gl_FragColor = vec4(color, 1.0);
    #include <colorspace_fragment>
  }`;

export interface SurfaceUniforms {
  palette: THREE.IUniform<THREE.Texture>;
  byLevel: THREE.IUniform<boolean>;
  /** A fading surface shows in the pixels whose delay, from 0 to 1, is between these two. */
  delays: THREE.IUniform<THREE.Vector2>;
}

export function createSurface(uniforms: SurfaceUniforms, fades: boolean): THREE.ShaderMaterial {
  return new THREE.ShaderMaterial({
    uniforms: { ...THREE.UniformsUtils.clone(THREE.UniformsLib.lights), ...light, ...uniforms },
    defines: { FADING: fades },
    lights: true,
    vertexShader,
    fragmentShader,
  });
}
