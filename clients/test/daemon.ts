import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { type Client, connect, type Options } from "../src/node.js";

export const PLANE = "[world]\nsource = plane\n[plane]\nheight = 0.5\n";

export class Daemon {
  readonly folder = mkdtempSync(`${tmpdir()}/terraind-test-`);
  address = "127.0.0.1:0";
  private process?: ChildProcess;
  private readonly clients: Client[] = [];

  /** Runs the test with a daemon, and leaves nothing behind. */
  static async run(config: string, test: (daemon: Daemon) => Promise<void>, ...flags: string[]) {
    const daemon = new Daemon();
    try {
      daemon.save(config);
      await daemon.start(...flags);
      await test(daemon);
    } finally {
      daemon.clients.forEach((client) => client.close());
      await daemon.kill();
      rmSync(daemon.folder, { recursive: true });
    }
  }

  save(config: string) {
    writeFileSync(`${this.folder}/world.ini`, config);
  }

  /** After the first time, on the same port. */
  async start(...more: string[]) {
    const flags = ["--config", `${this.folder}/world.ini`, "--listen", this.address, ...more];
    this.process = spawn(process.env.TERRAIND, flags, { stdio: ["ignore", "pipe", "inherit"] });
    const [line] = await Promise.race([
      once(this.process.stdout, "data"),
      once(this.process, "exit"),
    ]);
    if (!Buffer.isBuffer(line)) throw new Error("the daemon did not start");
    this.address = String(line).trim().replace("listening on ", "");
  }

  signal(name: NodeJS.Signals) {
    this.process.kill(name);
  }

  /** Sends SIGSTOP, and waits for every thread, since they stop one by one. */
  async freeze() {
    this.signal("SIGSTOP");
    const threads = `/proc/${this.process.pid}/task`;
    const isStopped = (id: string) =>
      /^State:\sT/m.test(readFileSync(`${threads}/${id}/status`, "utf8"));
    await until(() => readdirSync(threads).every(isStopped));
  }

  async kill() {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
  }

  async connect(role?: string, options: Partial<Options> = {}) {
    const token = role && readFileSync(`${this.folder}/world.data/${role}.token`, "utf8").trim();
    const client = await connect({ url: `tcp://${this.address}`, token, ...options });
    this.clients.push(client);
    return client;
  }

  ctl(...words: string[]) {
    const flags = ["--server", this.address, "--config", `${this.folder}/world.ini`, "--json"];
    return JSON.parse(String(execFileSync(process.env.TERRAINCTL, [...words, ...flags])));
  }
}

export async function until(condition: () => unknown) {
  for (const began = Date.now(); !(await condition());) {
    if (Date.now() - began > 90000) throw new Error(`never came true: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}
