/** The page's own connection to terraind, which only streams the ground. */
import { connect, type Vec3 } from "terraind-client";
import { REACH } from "../shared/rules.js";
import type { Backend } from "./backend.js";
import type { Ground } from "./ground.js";
import { show } from "./hud.js";

const FOLLOW_MS = 200;

/** Keeps `ground` filled around the place that `where` gives. Returns how far the view reaches. */
export async function streamGround(
  backend: Backend,
  port: number,
  ground: Ground,
  where: () => Vec3,
): Promise<number> {
  const terrain = await connect({
    url: `ws://${location.hostname}:${port}/rpc`,
    token: () => backend.fetchToken(),
    onState(state) {
      if (state === "reconnecting") show("status", "Waiting for the terrain…");
      // The client has given up, as when no token came for long. A new login starts another.
      if (state === "closed") location.reload();
    },
  });
  ground.setMaterials(terrain.info);
  const radius = terrain.info.player?.max_radius ?? 1000;
  const view = await terrain.view(
    { position: where(), radius, near: Math.min(32, radius / 2) },
    {
      onCommit(commit) {
        ground.apply(commit, terrain.info);
        if (commit.settled || commit.fine_radius > REACH) show("status", "");
      },
    },
  );
  setInterval(() => void view.move({ position: where() }).catch(console.warn), FOLLOW_MS);
  return radius;
}
