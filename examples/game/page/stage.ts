/** The renderer, the sky and the light. */
import * as THREE from "three";
import { CSS2DRenderer } from "three/addons/renderers/CSS2DRenderer.js";

const HAZE = "#cfe2ee";
const TO_SUN = new THREE.Vector3(-50, 55, 35);
const SHADOW_REACH = 40;

function paintSky(): THREE.Texture {
  const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 128 });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const gradient = pen.createLinearGradient(0, 0, 0, 64);
  gradient.addColorStop(0, "#3577c9");
  gradient.addColorStop(0.7, "#7db4e8");
  gradient.addColorStop(1, HAZE);
  pen.fillStyle = gradient;
  pen.fillRect(0, 0, 256, 128);
  const sky = new THREE.CanvasTexture(canvas);
  sky.mapping = THREE.EquirectangularReflectionMapping;
  sky.colorSpace = THREE.SRGBColorSpace;
  return sky;
}

/** The ground has flat colours. Metal and Direct3D are slow to take those from the last vertex. */
function preferFirstVertex(renderer: THREE.WebGLRenderer): void {
  const extension = renderer.getContext().getExtension("WEBGL_provoking_vertex") as {
    FIRST_VERTEX_CONVENTION_WEBGL: number;
    provokingVertexWEBGL(mode: number): void;
  } | null;
  extension?.provokingVertexWEBGL(extension.FIRST_VERTEX_CONVENTION_WEBGL);
}

export class Stage {
  readonly scene = new THREE.Scene();
  readonly camera = new THREE.PerspectiveCamera(70, 1, 0.1, 10000);

  private readonly renderer: THREE.WebGLRenderer;
  private readonly labels: CSS2DRenderer;
  private readonly sun = new THREE.DirectionalLight("#fff0d6", 2.6);
  private readonly fog = new THREE.Fog(HAZE, 0, 1);

  constructor(canvas: HTMLElement, labels: HTMLElement) {
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    preferFirstVertex(this.renderer);
    this.labels = new CSS2DRenderer({ element: labels });
    this.camera.rotation.order = "YXZ";

    const reach = SHADOW_REACH;
    this.sun.castShadow = true;
    this.sun.shadow.camera = new THREE.OrthographicCamera(-reach, reach, reach, -reach, 0, 200);
    this.sun.shadow.mapSize.setScalar(1024);
    this.sun.shadow.normalBias = 0.15;
    const skylight = new THREE.HemisphereLight("#cfe0f5", "#8d8068", 1.4);
    this.scene.add(this.camera, skylight, this.sun, this.sun.target);
    this.scene.background = paintSky();
    this.scene.fog = this.fog;

    addEventListener("resize", () => this.resize());
    this.resize();
  }

  /** The view ends at `radius`, so the fog is complete there. */
  seeAsFarAs(radius: number): void {
    this.fog.far = radius;
  }

  draw(): void {
    // The sun follows in steps, so that shadows do not shimmer.
    const { position } = this.sun.target;
    if (position.distanceTo(this.camera.position) > SHADOW_REACH / 4)
      position.copy(this.camera.position);
    this.sun.position.addVectors(position, TO_SUN);
    this.renderer.render(this.scene, this.camera);
    this.labels.render(this.scene, this.camera);
  }

  private resize(): void {
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(innerWidth, innerHeight, false);
    this.labels.setSize(innerWidth, innerHeight);
    this.camera.aspect = innerWidth / innerHeight;
    this.camera.updateProjectionMatrix();
  }
}
