/** One login's game: it sends the player's orders, and draws the backend's news. */
import { blockAt } from "../shared/block.js";
import type { News } from "../shared/messages.js";
import { EYE_HEIGHT, SWING_TIME, TICK, type Tool, TOOLS } from "../shared/rules.js";
import type { Backend } from "./backend.js";
import { Controls } from "./controls.js";
import { Crowd } from "./crowd.js";
import { Effects } from "./effects.js";
import { Ground } from "./ground.js";
import { element, notify, show, Slots } from "./hud.js";
import { Stage } from "./stage.js";
import { streamGround } from "./terrain.js";

/** A little over the backend's own pace, so that it drops no swing. */
const SWING_MS = 1000 * SWING_TIME + 50;

const isTool = (item: string): item is Tool => Object.hasOwn(TOOLS, item);

export class Play {
  private readonly stage = new Stage(element("world"), element("labels"));
  private readonly ground = new Ground();
  private readonly crowd = new Crowd();
  private readonly effects = new Effects();
  private readonly slots = new Slots((material) => this.ground.colorOf(material).getStyle());
  private readonly controls = new Controls(element("world"), this.stage.camera, {
    key: (code) => this.press(code),
    wheel: (steps) => this.slots.step(steps),
    click: () => {
      this.hasClicked = true;
      this.use();
    },
  });
  /** A click during a swing waits its turn. */
  private hasClicked = false;
  private lastSwing = -Infinity;
  private lastFrame = 0;
  private isStreaming = false;

  constructor(
    private readonly backend: Backend,
    private readonly name: string,
    private readonly terrainPort: number,
  ) {
    this.stage.scene.add(this.ground.group, this.crowd.group, this.effects.group);
    this.stage.camera.add(this.effects.hand);
    setInterval(() => backend.send(this.controls.takeWalk()), 1000 * TICK);
    requestAnimationFrame((now) => this.frame(now));
  }

  hear(news: News): void {
    if (news.type === "notice") notify(news.text);
    if (news.type === "inventory") this.slots.fill(news.volumes);
    if (news.type === "bases") this.crowd.setBases(news.bases);
    if (news.type === "dug")
      this.effects.scatter(news.position, this.ground.colorOf(news.material));
    if (news.type === "tick") {
      this.crowd.setFigures(news.figures, this.name);
      show("online", news.figures.map(({ name }) => name).join(", "));
    }
  }

  private press(code: string): void {
    if (code === "KeyB") this.backend.send({ type: "claim" });
    if (code === "KeyC") this.backend.send({ type: "camp" });
    if (code.startsWith("Digit")) this.slots.choose(Number(code.at(-1)) - 1);
  }

  private use(): void {
    if (performance.now() < this.lastSwing + SWING_MS) return;
    this.lastSwing = performance.now();
    this.hasClicked = false;
    this.effects.swing();
    const [item, aim] = [this.slots.chosen, this.controls.aim.toArray()];
    if (isTool(item)) this.backend.send({ type: "dig", aim, tool: item });
    else this.backend.send({ type: "build", aim, material: item });
  }

  private async stream(): Promise<void> {
    this.isStreaming = true;
    const where = () => this.stage.camera.position.toArray();
    try {
      this.stage.seeAsFarAs(await streamGround(this.backend, this.terrainPort, this.ground, where));
      this.slots.draw();
    } catch (error) {
      show("status", `No terrain yet. ${(error as Error).message}`);
      setTimeout(() => (this.isStreaming = false), 2000);
    }
  }

  private showTarget(): void {
    const item = this.slots.chosen;
    const target = this.ground.target(this.stage.camera.position, this.controls.aim);
    show("target", target ? `${target.material}, ${target.distance.toFixed(1)} m` : "");
    this.effects.hold(isTool(item) ? item : "block", this.ground.colorOf(item));
    const isBuilding = target && !isTool(item);
    this.effects.outlineBlock(isBuilding ? blockAt(target.position, target.normal) : undefined);
  }

  private frame(now: number): void {
    requestAnimationFrame((next) => this.frame(next));
    const seconds = (now - this.lastFrame) / 1000;
    this.lastFrame = now;
    this.crowd.update(seconds);
    this.effects.update(seconds);

    const place = this.crowd.placeOf(this.name);
    if (!place) return;
    this.stage.camera.position.copy(place).y += EYE_HEIGHT;
    if (!this.isStreaming) void this.stream();
    if (this.hasClicked || this.controls.isUsing) this.use();
    show(
      "place",
      place
        .toArray()
        .map((metres) => metres.toFixed(1))
        .join(", "),
    );
    this.showTarget();
    this.stage.draw();
  }
}
