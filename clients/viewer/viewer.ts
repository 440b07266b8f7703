/** Joins the parts of the viewer, and runs its frames. */
import type { Client, Commit, Info, State } from "../src/index.js";
import { Ground } from "./draw/ground.js";
import { Stage } from "./draw/stage.js";
import { Cursor } from "./edit/cursor.js";
import { Editor } from "./edit/editor.js";
import { History } from "./edit/history.js";
import { Toolbox } from "./edit/toolbox.js";
import { Eye } from "./motion/eye.js";
import { Obstacles } from "./motion/obstacles.js";
import { Pilot } from "./motion/pilot.js";
import type { Address } from "./page/address.js";
import { Gestures } from "./page/gestures.js";
import { element, formatMetres, formatPoint, notice, show, showPanel } from "./page/hud.js";
import { onKey, toggle } from "./page/keys.js";
import { showLegend } from "./page/legend.js";
import { keepSetting } from "./page/memory.js";
import { Pulse } from "./page/pulse.js";
import { Place } from "./place.js";
import { Stream } from "./stream.js";

const RADIANS_PER_PIXEL = 0.003;
const CONTEXT_WAIT_MS = 3000;

export class Viewer {
  private readonly canvas = element("world", HTMLCanvasElement);
  private readonly eye = new Eye();
  private readonly first: Info;
  private readonly place: Place;
  private readonly stream: Stream;
  private readonly stage: Stage;
  private readonly ground: Ground;
  private readonly pilot: Pilot;
  private readonly pulse: Pulse;
  private readonly toolbox: Toolbox;
  private readonly cursor: Cursor;
  private readonly history: History;
  /** The last ping's reply. Edits may have moved the spawn since the client connected. */
  private latest: Info;
  private lastFrame = performance.now();
  private isLeaving = false;

  constructor(
    private readonly client: Client,
    address: Address,
  ) {
    const { canvas, eye } = this;
    const cell = client.info.cell_size;
    this.first = this.latest = client.info;
    this.place = new Place(client, eye, address);
    this.stream = new Stream(client, eye, address);
    this.stage = new Stage(canvas, eye, cell);
    this.ground = new Ground(client.info);
    this.pilot = new Pilot(client, eye, new Obstacles(this.ground, cell), this.stream);
    this.pulse = new Pulse(client, (info) => this.onPulse(info));
    this.toolbox = new Toolbox(client, () => this.cursor.invalidate());
    this.cursor = new Cursor(client, this.stage, eye, this.toolbox, this.stream);
    this.history = new History(client, this.pulse);
    this.stage.world.add(this.ground.group);
    this.watchPointer();
    this.watchSwitches();
    this.watchContext();
  }

  async start(): Promise<void> {
    await this.stream.open((commit) => this.onCommit(commit));
    this.adoptWorld();
    this.pilot.air = Number(!this.pilot.center);
    document.body.dataset.role = this.client.info.role;
    requestAnimationFrame((now) => this.frame(now));
  }

  onState(state: State): void {
    if (state === "closed") return this.startOver();
    this.onPulse(this.client.info);
    if (state !== "connected" || this.isLeaving) return;
    this.place.followSpawn();
    this.adoptWorld();
  }

  private adoptWorld(): void {
    this.stage.setRadius(this.stream.radius);
    this.pilot.center = this.place.center;
    this.ground.recolor(this.client.info);
    this.toolbox.listMaterials();
    this.history.refresh();
    showLegend(this.client.info);
    this.onMoved();
  }

  /** Loads the page again, with the camera where it is. */
  private startOver(): void {
    if (this.isLeaving) return;
    this.isLeaving = true;
    this.place.write();
    location.reload();
  }

  private onPulse(info?: Info): void {
    this.latest = info ?? this.latest;
    // The role decides which controls there are, and the cell size sets the scale of everything.
    if (info && (info.role !== this.first.role || info.cell_size !== this.first.cell_size))
      this.startOver();
    this.showStatus();
  }

  private showStatus(): void {
    const isLive = this.stream.last?.settled;
    const working = isLive ? `live, role ${this.client.info.role}` : "loading";
    show("status", this.pulse.isAnswering ? working : "not answering");
  }

  private get isEmpty(): boolean {
    const { stream, ground, pilot } = this;
    if (!stream.last?.settled) return false;
    return ground.pieces.size === 0 || (stream.isFine && !pilot.seesGround);
  }

  /** Says why there is nothing to see, if there is not. */
  private explainSight(): void {
    const isSettled = this.stream.last?.settled;
    const { isBuried } = this.pilot;
    const why = this.isEmpty
      ? `No surface lies within ${formatMetres(this.stream.radius)}.`
      : isBuried && isSettled && "The camera is inside the ground.";
    showPanel("empty", why ? `${why} Press Start to go back.` : "");
    this.canvas.classList.toggle("buried", isBuried);
    this.canvas.ariaBusy = String(!isSettled || this.ground.isFading);
  }

  private onCommit(commit: Commit<"packed">): void {
    this.ground.apply(commit, this.client.info);
    if (commit.added.length + commit.removed.length > 0) this.stage.relight();
    this.pilot.invalidate();
    this.cursor.invalidate();
    this.showStatus();
    show("triangles", this.ground.triangles.toLocaleString("en"));
    show("chunks", this.ground.pieces.size.toLocaleString("en"));
    show("bytes", `${(this.client.bytesReceived / 1e6).toFixed(2)} MB`);
    show("revision", String(commit.revision));
  }

  private onMoved(): void {
    this.pilot.invalidate();
    this.stage.invalidate();
    this.cursor.invalidate();
    this.place.writeSoon();
  }

  private frame(now: number): void {
    const { pilot, stage } = this;
    const seconds = Math.max(now - this.lastFrame, 0) / 1000;
    this.lastFrame = now;
    requestAnimationFrame((next) => this.frame(next));
    if (pilot.advance(seconds, stage.clearance)) this.onMoved();
    if (this.ground.advance(seconds)) stage.invalidate();
    this.stream.follow(now, pilot.altitude);
    this.cursor.refresh();
    if (stage.draw(pilot.altitude, pilot.air))
      show("camera", formatPoint(this.eye.position.toArray()));
    this.explainSight();
  }

  private watchPointer(): void {
    const editor = new Editor(this.client, this.pulse, this.cursor, this.toolbox, this.history);
    new Gestures(this.canvas, {
      hover: (point) => {
        this.cursor.point = point;
        this.cursor.invalidate();
      },
      drag: (right, down) => {
        this.eye.turn(-right * RADIANS_PER_PIXEL, -down * RADIANS_PER_PIXEL);
        this.onMoved();
      },
      click: (point, isOther) => editor.click(point, isOther),
      hold: (isOther) => editor.hold(isOther),
      release: () => editor.release(),
      scroll: (step) => this.toolbox.resize(step),
    });
  }

  private watchSwitches(): void {
    const { ground, stage } = this;
    ["wireframe", "levels"].forEach(keepSetting);
    toggle("wireframe", "KeyF", (on) => (ground.setWireframe(on), stage.relight()));
    toggle("levels", "KeyL", (on) => {
      ground.colorByLevel(on);
      showLegend(this.client.info);
      stage.invalidate();
    });
    element("start").addEventListener("click", () => this.goToSpawn());
    onKey("KeyH", () => this.goToSpawn());
  }

  private goToSpawn(): void {
    if (this.isEmpty) this.stream.widen();
    this.stage.setRadius(this.stream.radius);
    this.pilot.endWalk();
    this.place.goToSpawn(this.latest);
    this.onMoved();
  }

  /** three.js recovers if the browser gives the context back. A new page gets a new one. */
  private watchContext(): void {
    let timer: number | undefined;
    this.canvas.addEventListener("webglcontextlost", () => {
      notice("The browser has reset its graphics. The sight will be back in a moment.");
      timer = window.setTimeout(() => this.startOver(), CONTEXT_WAIT_MS);
    });
    this.canvas.addEventListener("webglcontextrestored", () => clearTimeout(timer));
  }
}
