/**
 * The viewer. After the `#` of its address it takes `token`, `at` (x,y,z), `look` (degrees left and
 * up), `radius` and `near`.
 */
import { type Client, connect, type State, TerrainError, type Vec3 } from "../src/index.js";
import { Cursor } from "./cursor.js";
import { Flight } from "./flight.js";
import { Ground } from "./ground.js";
import { element, formatPoint, notice, report, show, toggle } from "./hud.js";
import { Stage } from "./stage.js";

const RADIUS_CELLS = 2400;
const NEAR_CELLS = 96;
const CELLS_PER_SECOND = 30;
const WORLD_CELLS = 2 ** 24;
const MOVE_EVERY_MS = 100;
const TOKEN_KEY = "terraind token";

const settings = new URLSearchParams(location.hash.slice(1));

function setting(name: string, count: number): number[] | undefined {
  const numbers = settings.get(name)?.split(",").map(Number);
  return numbers?.length === count && numbers.every(Number.isFinite) ? numbers : undefined;
}

/** Why the link's token did not work, if it did not. */
let refusal: string | undefined;

function showSettings(): void {
  history.replaceState(null, "", `${location.pathname}#${decodeURIComponent(settings.toString())}`);
}

/** It is set once the world is shown. */
let onStateChange: ((state: State) => void) | undefined;

/** Moves the token out of the address bar, and into storage that only this tab can read. */
function takeToken(): string | undefined {
  const given = settings.get("token");
  if (given) {
    sessionStorage.setItem(TOKEN_KEY, given);
    settings.delete("token");
    showSettings();
  }
  return sessionStorage.getItem(TOKEN_KEY) ?? undefined;
}

async function join(): Promise<Client> {
  const url = new URL("rpc", location.href).href.replace(/^http/, "ws");
  const token = takeToken();
  try {
    const client = await connect({
      url,
      token,
      onState(state) {
        show("status", state === "connected" ? "loading" : state);
        onStateChange?.(state);
      },
    });
    if (client.info.token) sessionStorage.setItem(TOKEN_KEY, client.info.token);
    return client;
  } catch (error) {
    if (!token || !(error instanceof TerrainError) || error.code !== "unauthorized") throw error;
    sessionStorage.removeItem(TOKEN_KEY);
    // A player's token has dots, and a ticket has none.
    refusal = token.includes(".")
      ? `That link no longer works: ${error.message}`
      : "That link has been used, or has expired. To dig and build, run: terrainctl open";
    notice(refusal, 15);
    return join();
  }
}

async function findStart(client: Client): Promise<Vec3> {
  const cell = client.info.cell_size;
  const box = client.info.player?.box;
  if (box) {
    const [x0, y0, z0, x1, y1, z1] = box;
    return [(x0 + x1) / 2, Math.min(Math.max(85 * cell, y0), y1), (z0 + z1) / 2];
  }
  const down = { origin: [0, WORLD_CELLS * cell, 0] as Vec3, direction: [0, -1, 0] as Vec3 };
  const ray =
    client.info.role === "view"
      ? null
      : await client.ray({ ...down, t_max: 2 * WORLD_CELLS * cell });
  return [0, (ray?.hit?.position[1] ?? 40 * cell) + 45 * cell, 0];
}

/** Loads the page again, with the camera where it is. */
function startOver({ position, rotation }: Stage["camera"]): void {
  const degrees = [rotation.y, rotation.x].map((angle) => (angle * 180) / Math.PI);
  settings.set("at", position.toArray().join());
  settings.set("look", degrees.join());
  showSettings();
  location.reload();
}

function measureLatency(client: Client): void {
  const began = performance.now();
  void client
    .hello()
    .then(() => show("latency", `${(performance.now() - began).toFixed(1)} ms`), report)
    .finally(() => setTimeout(measureLatency, 1000, client));
}

async function main(): Promise<void> {
  const client = await join();
  if (client.info.role === "none")
    throw new Error(refusal ?? "This world needs a token. Run: terrainctl open");
  const cell = client.info.cell_size;
  const { player } = client.info;
  const radius =
    setting("radius", 1)?.[0] ?? Math.min(RADIUS_CELLS * cell, player?.max_radius ?? Infinity);
  const near = setting("near", 1)?.[0] ?? Math.min(NEAR_CELLS * cell, player?.max_near ?? Infinity);
  const canvas = element("world", HTMLCanvasElement);
  const stage = new Stage(canvas, radius);
  const { camera } = stage;
  const [left = 0, up = -8] = setting("look", 2) ?? [];
  camera.position.fromArray(setting("at", 3) ?? (await findStart(client)));
  camera.rotation.set((up * Math.PI) / 180, (left * Math.PI) / 180, 0);

  const ground = new Ground(client.info);
  const cursor = new Cursor(client, stage, canvas, radius);
  const flight = new Flight(
    camera,
    canvas,
    CELLS_PER_SECOND * cell,
    (click) => void cursor.use(click).catch(report),
  );
  stage.scene.add(ground.group);
  onStateChange = (state) => {
    // A restart makes a ticket invalid, and the cell size sets the scale of everything here.
    if (state === "closed" || client.info.cell_size !== cell) return startOver(camera);
    cursor.listMaterials();
    ground.recolor(client.info);
    stage.invalidate();
  };
  toggle("wireframe", "KeyF", (on) => (ground.setWireframe(on), stage.relight()));
  toggle("levels", "KeyL", (on) => (ground.colorByLevel(on), stage.invalidate()));

  const sentPosition = camera.position.clone();
  const view = await client.view(
    { position: sentPosition.toArray(), radius, near },
    {
      onError: report,
      onCommit(commit) {
        ground.apply(commit, client.info);
        if (commit.added.length + commit.removed.length > 0) stage.relight();
        cursor.invalidate();
        show("status", commit.settled ? `live, role ${client.info.role}` : "loading");
        show("triangles", ground.triangles.toLocaleString("en"));
        show("chunks", ground.chunkCount.toLocaleString("en"));
        show("bytes", `${(client.bytesReceived / 1e6).toFixed(1)} MB`);
        show("revision", String(commit.revision));
      },
    },
  );
  measureLatency(client);

  let lastFrame = performance.now();
  let lastMove = 0;
  function frame(now: number): void {
    if (flight.advance(Math.min(Math.max(now - lastFrame, 0) / 1000, 0.1))) {
      stage.invalidate();
      cursor.invalidate();
    }
    lastFrame = now;
    if (now - lastMove > MOVE_EVERY_MS && !sentPosition.equals(camera.position)) {
      lastMove = now;
      view.move({ position: sentPosition.copy(camera.position).toArray() }).catch(report);
    }
    cursor.refresh();
    if (stage.draw()) show("camera", formatPoint(camera.position.toArray()));
    requestAnimationFrame(frame);
  }
  requestAnimationFrame(frame);
}

// A new link in the same tab changes only what follows the #.
addEventListener("hashchange", () => location.reload());
main().catch((error: Error) => {
  show("status", "stopped");
  notice(error.message, Infinity);
});
