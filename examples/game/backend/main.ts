import { readFileSync } from "node:fs";
import { type AddressInfo, isIPv6 } from "node:net";
import { connect } from "terraind-client";
import { pitchCamp } from "./bases.js";
import { COMMANDS, takeCommands } from "./commands.js";
import { Connection } from "./connection.js";
import { Daemon } from "./daemon.js";
import { Game } from "./game.js";
import { keepTicking } from "./movement.js";
import { readOptions } from "./options.js";
import { load, save } from "./save.js";
import { acceptPages, listen } from "./site.js";

const SAVE_MS = 5000;

function fail(error: unknown): never {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}

async function main(): Promise<void> {
  const { host: name, port, data, radius, ttl } = readOptions();
  const host = isIPv6(name) ? `[${name}]` : name;
  const server = await listen(name, port);
  const daemon = new Daemon(host, port && port + 1, data, fail);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.on(signal, () => void daemon.stop().then(() => process.exit(0)));
  await daemon.start();

  const terrain = await connect({
    url: `tcp://${host}:${daemon.port}`,
    token: () => readFileSync(`${data}/edit.token`, "utf8").trim(),
    onState: (state, error) => state === "closed" && fail(error),
  });
  const game = new Game(terrain);

  const file = `${data}/game.json`;
  load(game, file);
  await pitchCamp(game);
  setInterval(() => save(game, file), SAVE_MS);
  process.on("exit", () => save(game, file));

  const settings = { bounds: { ttl, max_radius: radius }, terrainPort: daemon.port };
  acceptPages(server, name, (socket) => new Connection(game, socket, settings));
  const shown = ["0.0.0.0", "::"].includes(name) ? "localhost" : host;
  console.log(`Play at http://${shown}:${(server.address() as AddressInfo).port}/\n${COMMANDS}`);
  await Promise.all([keepTicking(game), takeCommands(game)]);
}

main().catch(fail);
