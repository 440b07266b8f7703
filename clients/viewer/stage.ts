/** The renderer, the sky and the light. It draws only when something has changed. */
import * as THREE from "three";

const TO_SUN = new THREE.Vector3(-0.8, 0.36, 0.12).normalize();
const HAZE = new THREE.Color("#cfdde8");
const ZENITH = new THREE.Color("#4f8fd6");
const SUNLIGHT = new THREE.Color("#ffeed2");
const SHADOW_PIXELS = 4096;

function createSky(): THREE.Mesh {
  const material = new THREE.ShaderMaterial({
    side: THREE.BackSide,
    depthTest: false,
    depthWrite: false,
    uniforms: {
      toSun: { value: TO_SUN },
      haze: { value: HAZE },
      zenith: { value: ZENITH },
      sunlight: { value: SUNLIGHT },
    },
    vertexShader: `
      varying vec3 heading;
      void main() {
        heading = position;
        gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww;
      }`,
    fragmentShader: `
      uniform vec3 toSun, haze, zenith, sunlight;
      varying vec3 heading;
      void main() {
        vec3 ray = normalize(heading);
        float up = smoothstep(0.0, 1.0, pow(max(ray.y, 0.0), 0.45));
        float sun = max(dot(ray, toSun), 0.0);
        float glow = 0.35 * up * pow(sun, 12.0) + 0.5 * pow(sun, 300.0) + smoothstep(0.9996, 0.9998, sun);
        gl_FragColor = vec4(mix(haze, zenith, up) + sunlight * glow, 1.0);
        #include <colorspace_fragment>
      }`,
  });
  const sky = new THREE.Mesh(new THREE.BoxGeometry(1000, 1000, 1000), material);
  sky.frustumCulled = false;
  sky.renderOrder = -1;
  return sky;
}

export class Stage {
  readonly scene = new THREE.Scene();
  readonly camera: THREE.PerspectiveCamera;

  private readonly renderer: THREE.WebGLRenderer;
  private readonly sun = new THREE.DirectionalLight(SUNLIGHT, 4.2);
  private readonly shadowReach: number;
  private stale = true;

  /** Nothing lies beyond `radius`, so the fog is complete there. */
  constructor(canvas: HTMLCanvasElement, radius: number) {
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    this.renderer.shadowMap.autoUpdate = false;
    this.camera = new THREE.PerspectiveCamera(55, 1, radius / 8000, radius * 1.5);
    this.camera.rotation.order = "YXZ";
    this.scene.fog = new THREE.Fog(HAZE, -radius / 20, radius);

    this.shadowReach = radius / 3;
    const reach = this.shadowReach;
    this.sun.castShadow = true;
    this.sun.shadow.camera = new THREE.OrthographicCamera(
      -reach,
      reach,
      reach,
      -reach,
      -2 * reach,
      2 * reach,
    );
    this.sun.shadow.mapSize.setScalar(SHADOW_PIXELS);
    this.sun.shadow.normalBias = (4 * reach) / SHADOW_PIXELS;
    this.sun.shadow.bias = -0.0002;
    const skylight = new THREE.HemisphereLight("#b4cdec", "#7a6f58", 1.1);
    this.scene.add(createSky(), skylight, this.sun, this.sun.target);

    addEventListener("resize", () => this.resize());
    this.resize();
  }

  invalidate(): void {
    this.stale = true;
  }

  /** Redraws the shadows. Call it when the ground has changed. */
  relight(): void {
    this.renderer.shadowMap.needsUpdate = true;
    this.invalidate();
  }

  /** Returns whether there was anything new to draw. */
  draw(): boolean {
    if (!this.stale) return false;
    this.stale = false;
    // The sun follows the camera in large steps, so that shadows do not shimmer.
    if (this.sun.target.position.distanceTo(this.camera.position) > this.shadowReach / 6) {
      this.sun.target.position.copy(this.camera.position);
      this.renderer.shadowMap.needsUpdate = true;
    }
    this.sun.position.copy(this.sun.target.position).add(TO_SUN);
    this.renderer.render(this.scene, this.camera);
    return true;
  }

  private resize(): void {
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(innerWidth, innerHeight, false);
    this.camera.aspect = innerWidth / innerHeight;
    this.camera.updateProjectionMatrix();
    this.relight();
  }
}
