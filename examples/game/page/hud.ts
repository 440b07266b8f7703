/** The text over the game. Names and notices go in as text, never as HTML. */
import { TOOLS } from "../shared/rules.js";

export const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;

export function show(id: string, text: string): void {
  if (element(id).textContent !== text) element(id).textContent = text;
}

let noticeTimer: ReturnType<typeof setTimeout> | undefined;

export function notify(text: string): void {
  show("notice", text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => show("notice", ""), 4000);
}

/** The row of tools and materials. */
export class Slots {
  chosen = "spade";

  private volumes = new Map<string, number>();

  constructor(private readonly colorOf: (material: string) => string) {}

  private get items(): string[] {
    return [...Object.keys(TOOLS), ...this.volumes.keys()];
  }

  fill(volumes: [string, number][]): void {
    this.volumes = new Map(volumes);
    this.draw();
  }

  choose(index: number): void {
    this.chosen = this.items[index] ?? this.chosen;
    this.draw();
  }

  step(steps: number): void {
    const { items } = this;
    this.choose((items.indexOf(this.chosen) + steps + items.length) % items.length);
  }

  draw(): void {
    const slots = this.items.map((item, index) => {
      const slot = document.createElement("li");
      const volume = this.volumes.get(item);
      const amount = volume === undefined ? "tool" : `${Math.floor(volume)} m³`;
      slot.textContent = `${index + 1} ${item}\n${amount}`;
      slot.classList.toggle("chosen", item === this.chosen);
      if (volume !== undefined) slot.style.setProperty("--color", this.colorOf(item));
      return slot;
    });
    element("slots").replaceChildren(...slots);
  }
}
