/** Runs terraind as a child process. A live game leaves that to systemd. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const CONFIG = fileURLToPath(new URL("../world.ini", import.meta.url));

export class Daemon {
  private child?: ChildProcess;
  private isStopping = false;

  /** If `port` is 0, `start` sets it. `onLost` is called if the daemon ends and will not restart. */
  constructor(
    private readonly host: string,
    public port: number,
    private readonly data: string,
    private readonly onLost: (error: unknown) => void,
  ) {
    process.on("exit", () => this.child?.kill());
  }

  async start(): Promise<void> {
    const flags = [
      "--config",
      CONFIG,
      "--data",
      this.data,
      "--listen",
      `${this.host}:${this.port}`,
    ];
    const child = spawn(process.env.TERRAIND ?? "terraind", flags, {
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.child = child;
    const [line] = await Promise.race([
      once(createInterface(child.stdout), "line") as Promise<[string]>,
      once(child, "exit").then(() => []),
    ]);
    if (!line) throw new Error(`terraind did not start on port ${this.port}. It says why above.`);
    this.port = Number(line.split(":").at(-1));
    // The delay lets a Ctrl+C, which the daemon also gets, reach `stop` first.
    child.once("exit", () => setTimeout(() => this.restart(), 500));
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    if (this.child?.kill()) await once(this.child, "exit");
  }

  private restart(): void {
    if (this.isStopping) return;
    console.error("terraind has ended. Starting it again.");
    this.start().catch(this.onLost);
  }
}
