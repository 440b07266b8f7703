/** Undo and redo of this tab's own edits. Both are reverts: a redo takes back the undo. */
import { type Client, type Selection, TerrainError } from "../../src/index.js";
import { element, notice, report } from "../page/hud.js";
import { isTyping, letterOf } from "../page/keys.js";
import { recall, remember } from "../page/memory.js";
import type { Pulse } from "../page/pulse.js";

const MOST_STEPS = 200;

type Deed = "undo" | "redo";

/** The edits to take back for one step, and the latest revision among them. */
interface Step {
  of: Selection;
  revision: number;
}

/** Revisions name the same edits only within an epoch. */
type Stacks = Record<Deed, Step[]> & { epoch: string };

export class History {
  private stacks = recall<Stacks>("history") ?? { epoch: "", undo: [], redo: [] };
  private queue = Promise.resolve();

  constructor(
    private readonly client: Client,
    private readonly pulse: Pulse,
  ) {
    for (const deed of ["undo", "redo"] as const)
      element(deed).addEventListener("click", () => this.ask(deed));
    addEventListener("keydown", (event) => {
      const key = letterOf(event);
      if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || isTyping(event)) return;
      event.preventDefault();
      this.ask(key === "y" || event.shiftKey ? "redo" : "undo");
    });
    this.refresh();
  }

  /** Runs work after all that was asked for before, so that an undo never overtakes its edit. */
  inTurn(work: () => Promise<void>): void {
    this.queue = this.queue.then(work).catch(report);
  }

  /** Notes edits that are to be undone as one step. */
  record(revisions: number[]): void {
    const revision = revisions.at(-1);
    if (revision === undefined) return;
    this.stacks.undo = [...this.stacks.undo, { of: { revisions }, revision }].slice(-MOST_STEPS);
    this.stacks.redo = [];
    this.refresh();
  }

  /** Call it also when the daemon is back, since it may have another world. */
  refresh(): void {
    const { epoch } = this.client.info;
    if (this.stacks.epoch !== epoch) this.stacks = { epoch, undo: [], redo: [] };
    remember("history", this.stacks);
    for (const deed of ["undo", "redo"] as const)
      element(deed, HTMLButtonElement).disabled = this.stacks[deed].length === 0;
  }

  private ask(deed: Deed): void {
    if (this.client.info.role !== "edit") return;
    const answer = this.pulse.promptly(() => this.client.hello()).catch(report);
    this.inTurn(async () => {
      if (await answer) await this.take(deed).finally(() => this.refresh());
    });
  }

  private async take(deed: Deed): Promise<void> {
    const { stacks } = this;
    const step = stacks[deed].at(-1);
    if (!step) return notice(`This tab has nothing to ${deed}.`);
    // A large revert takes several revisions, so a tag of its own names them all.
    const tag = `viewer ${deed} ${crypto.getRandomValues(new BigUint64Array(1)).join()}`;
    const { revision } = await this.client.revert({ of: step.of, tag }).catch((error: unknown) => {
      if (error instanceof TerrainError && error.code === "expired") stacks[deed].pop();
      throw error;
    });
    stacks[deed].pop();
    stacks[deed === "undo" ? "redo" : "undo"].push({ of: { tag, since: step.revision }, revision });
    notice(deed === "undo" ? "Undone." : "Redone.");
  }
}
