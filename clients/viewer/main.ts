/** The viewer's entry point. docs/viewer.md is its manual. */
import { takeAddress } from "./page/address.js";
import { element, notice, show } from "./page/hud.js";
import { join } from "./page/login.js";
import { Viewer } from "./viewer.js";

async function main(): Promise<void> {
  const { address, token } = takeAddress();
  const isSmall = matchMedia("(max-width: 640px), (max-height: 420px)").matches;
  element("figures", HTMLDetailsElement).open = !isSmall;

  let viewer: Viewer | undefined = undefined;
  const client = await join(token, (state) => viewer?.onState(state));
  if (client.info.role === "none") {
    element("dismiss").hidden = true;
    client.close();
    return show("status", "needs a token");
  }
  viewer = new Viewer(client, address);
  await viewer.start();
}

// A new link in the same tab changes only what follows the #.
addEventListener("hashchange", () => location.reload());
main().catch((error: Error) => {
  show("status", "stopped");
  notice(`The viewer cannot go on: ${error.message}`, Infinity);
});
