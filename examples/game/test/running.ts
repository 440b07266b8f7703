import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Vec3 } from "terraind-client";
import type { Saved } from "../backend/save.js";
import { CAMP } from "../shared/rules.js";

/** The tests run from dist/. */
export const ROOT = fileURLToPath(new URL("../../../", import.meta.url));

export const keyOf = (name: string): string => name.padEnd(32, ".");

export async function until<T>(condition: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 90000; Date.now() < deadline; await sleep(30)) {
    const outcome = await condition();
    if (outcome) return outcome;
  }
  throw new Error(`never came true: ${String(condition)}`);
}

/** The game, as scripts/game starts it, on a world of its own. */
export class Running {
  readonly data = mkdtempSync(`${tmpdir()}/terraind-game-`);
  url = "";
  output = "";
  private ttl = "600";
  private child!: ChildProcessWithoutNullStreams;

  /** The players in `places` have played before, and left the game there. Tokens last `ttl` seconds. */
  static async with(
    places: Record<string, Vec3>,
    ttl: number,
    use: (game: Running) => Promise<void>,
  ) {
    const game = new Running();
    game.ttl = String(ttl);
    const players = Object.entries(places).map(([name, position]) => {
      const keyHash = createHash("sha256").update(keyOf(name)).digest("hex");
      return { name, keyHash, position, banned: false, inventory: [] };
    });
    // The camp is that of another recipe, and lies deep in this one's ground.
    const saved: Saved = { players, bases: [[CAMP, [120, 20, 60]]] };
    writeFileSync(`${game.data}/game.json`, JSON.stringify(saved));
    try {
      await game.start();
      await use(game);
    } catch (error) {
      console.error(game.output);
      throw error;
    } finally {
      if (game.child.kill()) await once(game.child, "exit");
      rmSync(game.data, { recursive: true });
    }
  }

  get editToken(): string {
    return readFileSync(`${this.data}/edit.token`, "utf8").trim();
  }

  get daemonId(): number {
    const { pid } = this.child;
    return parseInt(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));
  }

  async start(): Promise<void> {
    const flags = ["--data", this.data, "--port", "0", "--radius", "24", "--ttl", this.ttl];
    this.output = "";
    this.child = spawn(`${ROOT}scripts/game`, flags, { detached: true });
    for (const stream of [this.child.stdout, this.child.stderr])
      stream.on("data", (text) => (this.output += String(text)));
    this.url = await until(() => {
      if (this.child.exitCode !== null) throw new Error("the game did not start");
      return /Play at (\S+)\n/.exec(this.output)?.[1];
    });
  }

  async type(command: string, answer: string): Promise<void> {
    const from = this.output.length;
    this.child.stdin.write(`${command}\n`);
    await until(() => this.output.includes(answer, from));
  }

  /** Signals the whole process group, as a terminal does, and returns the exit status. */
  async pressCtrlC(): Promise<unknown> {
    process.kill(-(this.child.pid as number), "SIGINT");
    return (await once(this.child, "exit"))[0];
  }

  /** Starts a second backend, which is expected to end at once. */
  startAnother(...flags: string[]): void {
    const backend = `${ROOT}examples/game/dist/backend.js`;
    const data = ["--data", `${this.data}/another`];
    execFileSync("node", [backend, ...data, ...flags], { stdio: "pipe", timeout: 60000 });
  }
}
