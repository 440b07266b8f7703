/** The chunks of a view as three.js meshes. */
import * as THREE from "three";
import {
  type Chunk,
  type Commit,
  decodeMesh,
  type Info,
  keyOf,
  placementOf,
} from "../src/index.js";

type ChunkMesh = THREE.Mesh<THREE.BufferGeometry, THREE.MeshLambertMaterial>;

/** These materials are drawn as rock on cliffs. The terrain itself is not changed. */
const THIN_COVERS = ["grass", "snow", "sand"];

const VARYINGS = "varying vec3 place; varying float upward, thin;";

const MOTTLE = `
  uniform vec3 rock;
  float hash(vec3 cell) {
    uvec3 bits = uvec3(ivec3(cell)) * uvec3(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du);
    uint sum = bits.x ^ bits.y ^ bits.z;
    return float((sum ^ sum >> 15) * 0x2c1b3c6du >> 8) / 16777216.0 - 0.5;
  }
  // Value noise, which fades out as its cells near the size of a pixel to avoid aliasing.
  float mottle(vec3 at) {
    vec3 cell = floor(at), t = smoothstep(0.0, 1.0, at - cell);
    vec2 step = vec2(0.0, 1.0);
    vec4 edges = mix(
      vec4(hash(cell), hash(cell + step.xyx), hash(cell + step.xxy), hash(cell + step.xyy)),
      vec4(hash(cell + step.yxx), hash(cell + step.yyx), hash(cell + step.yxy), hash(cell + step.yyy)),
      t.x);
    vec2 faces = mix(edges.xz, edges.yw, t.y);
    return mix(faces.x, faces.y, t.z) * smoothstep(1.0, 0.3, length(fwidth(at)));
  }`;

const PAINT = `
  float broad = mottle(place / 47.0), fine = mottle(place / 5.3), grain = mottle(place * 1.7);
  float bare = thin * smoothstep(0.74, 0.6, upward + 0.12 * fine);
  diffuseColor.rgb = mix(diffuseColor.rgb, rock, bare);
  float green = clamp(8.0 * (diffuseColor.g - diffuseColor.r), 0.0, 1.0);
  float layers = mottle(place * vec3(0.04, 0.7, 0.04)) * smoothstep(0.9, 0.5, abs(upward));
  diffuseColor.rgb *= 1.0 + green * broad * vec3(0.7, 0.25, 0.1) + 0.2 * fine + 0.14 * grain + 0.5 * layers;`;

/** Tilts the normal by the slope of a height that exists only in the shader. */
const ROUGHEN = `
  float snowy = smoothstep(0.5, 0.8, diffuseColor.b);
  float bump = (1.5 * fine + 0.5 * mottle(place * 0.6) + 0.08 * grain) * (1.0 - 0.7 * max(green, snowy));
  vec3 right = dFdx(-vViewPosition), up = dFdy(-vViewPosition);
  float area = dot(right, cross(up, normal));
  vec3 slope = dFdx(bump) * cross(up, normal) + dFdy(bump) * cross(normal, right);
  if (abs(area) > 0.0) normal = normalize(normal - slope / area);`;

const after = (shader: string, part: string, code: string): string =>
  shader.replace(`#include <${part}>`, `$&\n${code}`);

function createNaturalMaterial(rock: THREE.Color): THREE.MeshLambertMaterial {
  const material = new THREE.MeshLambertMaterial({ vertexColors: true });
  material.onBeforeCompile = (shader) => {
    shader.uniforms.rock = { value: rock };
    const locate =
      "place = (modelMatrix * vec4(position, 1.0)).xyz; upward = normal.y; thin = cover;";
    shader.vertexShader = `attribute float cover; ${VARYINGS}\n${after(shader.vertexShader, "begin_vertex", locate)}`;
    const painted = after(shader.fragmentShader, "color_fragment", PAINT);
    shader.fragmentShader = `${VARYINGS}${MOTTLE}\n${after(painted, "normal_fragment_maps", ROUGHEN)}`;
  };
  return material;
}

export class Ground {
  readonly group = new THREE.Group();
  triangles = 0;

  private readonly meshes = new Map<string, { mesh: ChunkMesh; chunk: Chunk }>();
  private readonly palette = new Map<number, { color: THREE.Color; thin: boolean }>();
  private readonly rock = new THREE.Color();
  private readonly natural = createNaturalMaterial(this.rock);
  private readonly levels: THREE.MeshLambertMaterial[];
  private byLevel = false;

  constructor(private info: Info) {
    this.fillPalette();
    this.levels = Array.from({ length: info.max_lod + 1 }, (_, lod) => {
      const color = new THREE.Color().setHSL((lod * 0.15) % 1, 0.6, 0.5, THREE.SRGBColorSpace);
      return new THREE.MeshLambertMaterial({ color });
    });
  }

  get chunkCount(): number {
    return this.meshes.size;
  }

  /** `info` is that of the world that the commit came from. */
  apply({ removed, added }: Commit<"packed">, info: Info): void {
    for (const chunk of removed) this.remove(chunk);
    this.adopt(info);
    for (const chunk of added) this.add(chunk);
  }

  /** Takes new colours at once. Those of other ground wait for its first commit. */
  recolor(info: Info): void {
    if (info.ground === this.info.ground) this.adopt(info);
  }

  setWireframe(on: boolean): void {
    for (const material of [this.natural, ...this.levels]) material.wireframe = on;
  }

  colorByLevel(on: boolean): void {
    this.byLevel = on;
    for (const { mesh, chunk } of this.meshes.values()) mesh.material = this.materialFor(chunk.lod);
  }

  private adopt(info: Info): void {
    const last = this.info;
    this.info = info;
    if (info === last || JSON.stringify(info.materials) === JSON.stringify(last.materials)) return;
    this.fillPalette();
    for (const { chunk } of [...this.meshes.values()]) {
      this.remove(chunk);
      this.add(chunk);
    }
  }

  private fillPalette(): void {
    this.palette.clear();
    for (const [name, { id, color }] of Object.entries(this.info.materials)) {
      this.palette.set(id, {
        color: new THREE.Color(`rgb(${color.join()})`),
        thin: THIN_COVERS.includes(name),
      });
    }
    this.rock.copy(this.palette.get(0)?.color ?? new THREE.Color());
  }

  private add(chunk: Chunk): void {
    const mesh = this.build(chunk);
    this.group.add(mesh);
    this.meshes.set(keyOf(chunk), { mesh, chunk });
    this.triangles += chunk.triangles;
  }

  private remove(chunk: Chunk): void {
    this.meshes.get(keyOf(chunk))?.mesh.removeFromParent().geometry.dispose();
    this.meshes.delete(keyOf(chunk));
    this.triangles -= chunk.triangles;
  }

  private materialFor(lod: number): THREE.MeshLambertMaterial {
    return (this.byLevel && this.levels[lod]) || this.natural;
  }

  private build(chunk: Chunk): ChunkMesh {
    const { positions, normals, materials, indices } = decodeMesh(chunk);
    const colors = new Float32Array(3 * materials.length).fill(0.5);
    const covers = new Float32Array(materials.length);
    materials.forEach((id, vertex) => {
      const paint = this.palette.get(id);
      paint?.color.toArray(colors, 3 * vertex);
      covers[vertex] = Number(paint?.thin ?? false);
    });
    const geometry = new THREE.BufferGeometry()
      .setIndex(new THREE.BufferAttribute(indices, 1))
      .setAttribute("position", new THREE.BufferAttribute(new Float32Array(positions), 3))
      .setAttribute("normal", new THREE.BufferAttribute(normals, 3))
      .setAttribute("color", new THREE.BufferAttribute(colors, 3))
      .setAttribute("cover", new THREE.BufferAttribute(covers, 1));

    const { corner, unit } = placementOf(chunk, this.info.cell_size);
    const mesh = new THREE.Mesh(geometry, this.materialFor(chunk.lod));
    mesh.position.set(...corner);
    mesh.scale.setScalar(unit);
    mesh.castShadow = mesh.receiveShadow = true;
    return mesh;
  }
}
