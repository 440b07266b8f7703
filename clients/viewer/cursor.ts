/** The point under the mouse, found by the daemon's rays, and the brush that works there. */
import * as THREE from "three";
import type { Client, EditResult, Hit } from "../src/index.js";
import { element, formatPoint, notice, report, show } from "./hud.js";
import type { Stage } from "./stage.js";

function describe({ removed, added }: EditResult): string {
  const parts = Object.entries({ Dug: removed, Built: added }).flatMap(([verb, volumes]) =>
    Object.entries(volumes).map(([name, volume]) => `${verb} ${+volume.toFixed(2)} m³ of ${name}.`),
  );
  return parts.join(" ") || "Nothing changed.";
}

export class Cursor {
  private readonly size = element("brush", HTMLInputElement);
  private readonly material = element("material", HTMLSelectElement);
  private readonly marker = new THREE.Mesh(
    new THREE.SphereGeometry(1, 32, 16),
    new THREE.MeshBasicMaterial({ transparent: true, opacity: 0.25, depthWrite: false }),
  );
  private mouse?: MouseEvent;
  private stale = false;
  private asking = false;

  constructor(
    private readonly client: Client,
    private readonly stage: Stage,
    canvas: HTMLCanvasElement,
    private readonly reach: number,
  ) {
    this.listMaterials();
    this.material.addEventListener("change", () => this.material.blur());
    this.marker.visible = false;
    stage.scene.add(this.marker);
    canvas.addEventListener("pointermove", (event) => {
      this.mouse = event;
      this.invalidate();
    });
    canvas.addEventListener(
      "wheel",
      (event) => {
        this.size.valueAsNumber -= Math.sign(event.deltaY);
        this.invalidate();
      },
      { passive: true },
    );
  }

  /** Offers the world's materials, and keeps the choice if it is still among them. */
  listMaterials(): void {
    const chosen = this.material.value;
    const names = Object.keys(this.client.info.materials);
    this.material.replaceChildren(
      ...names.map((name) => new Option(name, name, false, name === chosen)),
    );
  }

  invalidate(): void {
    this.stale = true;
  }

  /** Casts a ray if the cursor is stale. Only one is in flight, however fast the mouse moves. */
  refresh(): void {
    const mayAsk = ["read", "edit"].includes(this.client.info.role);
    if (!this.stale || this.asking || !this.mouse || !mayAsk) return;
    this.stale = false;
    this.asking = true;
    void this.cast(this.mouse)
      .then((hit) => this.mark(hit), report)
      .finally(() => (this.asking = false));
  }

  async use(click: MouseEvent): Promise<void> {
    if (this.client.info.role !== "edit") return notice("To dig and build, run: terrainctl open");
    const hit = await this.cast(click);
    if (!hit) return;
    const op = click.button === 0 && !click.altKey ? "subtract" : "add";
    const shape = { center: hit.position, radius: this.radius, material: this.material.value };
    const blend = Math.min(this.radius / 4, 2 * this.client.info.cell_size);
    notice(
      describe(
        await this.client.edit({
          brushes: [{ op, kind: "sphere", blend, ...shape }],
          tag: "viewer",
        }),
      ),
    );
  }

  private get radius(): number {
    return this.size.valueAsNumber * this.client.info.cell_size;
  }

  private async cast({ clientX, clientY }: MouseEvent): Promise<Hit | null> {
    const caster = new THREE.Raycaster();
    const onScreen = new THREE.Vector2(
      (2 * clientX) / innerWidth - 1,
      1 - (2 * clientY) / innerHeight,
    );
    this.stage.camera.updateMatrixWorld();
    caster.setFromCamera(onScreen, this.stage.camera);
    const { origin, direction } = caster.ray;
    return (
      await this.client.ray({
        origin: origin.toArray(),
        direction: direction.toArray(),
        t_max: this.reach,
      })
    ).hit;
  }

  private mark(hit: Hit | null): void {
    show("cursor", hit ? `${hit.material} at ${formatPoint(hit.position)}` : "sky");
    this.marker.visible = hit !== null;
    if (hit) this.marker.position.set(...hit.position);
    this.marker.scale.setScalar(
      this.client.info.role === "edit" ? this.radius : (hit?.t ?? 0) / 150,
    );
    this.stage.invalidate();
  }
}
