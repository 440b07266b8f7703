/** The tab's token, and the box in which to give another. */
import { type Client, connect, type Options, type Role, TerrainError } from "../../src/index.js";
import { element, show } from "./hud.js";
import { recall, remember } from "./memory.js";

const ROLES: Role[] = ["none", "view", "read", "edit"];
const RETRY_MS = 1000;

const isLocal = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
const ADVICE = isLocal
  ? "Run terrainctl open, or give a token from the world's data folder."
  : "Ask whoever runs this world for a token.";

export const allows = ({ info }: Client, role: Role): boolean =>
  ROLES.indexOf(info.role) >= ROLES.indexOf(role);

export const lackOfRole = ({ info }: Client, role: Role, deed: string): string =>
  `The ${info.role} role may not ${deed}: that needs the ${role} role. ${ADVICE}`;

export function askForToken(cause = ""): void {
  show("cause", `${cause} ${ADVICE}`.trim());
  element("login").hidden = false;
}

function describeRefusal({ message }: Error, token: string, isFromLink: boolean): string {
  if (!isFromLink) return `The daemon no longer takes this tab's token: ${message}.`;
  // A player's token has dots, and the daemon says just what is wrong with one.
  const hint = token.includes(".") ? "" : " A link from terrainctl open works only once.";
  return `The daemon refused the link's token: ${message}.${hint}`;
}

const dial = (token?: string, onState?: Options["onState"]): Promise<Client> =>
  connect({ url: new URL("rpc", location.href).href.replace(/^http/, "ws"), token, onState });

/** Connects with a token, and remembers it if it is good. A ticket is traded for one that lasts. */
async function present(token?: string, onState?: Options["onState"]): Promise<Client> {
  const client = await dial(token, onState);
  remember("token", client.info.token ?? token);
  return client;
}

function watchForm(): void {
  const field = element("token", HTMLInputElement);
  element("sign-in").addEventListener("click", () => (askForToken(), field.focus()));
  element("dismiss").addEventListener("click", () => (element("login").hidden = true));
  element("login").addEventListener("submit", (event) => {
    event.preventDefault();
    present(field.value.trim()).then(
      () => location.reload(),
      (error: Error) => askForToken(`That did not work: ${error.message}.`),
    );
  });
}

/** Tries the address's token, then the tab's, then none. It waits for a daemon that is away. */
export async function join(
  given: string | undefined,
  onState: Options["onState"],
): Promise<Client> {
  watchForm();
  const tokens = [given, recall<string>("token")].filter((token) => token !== undefined);
  let refusal: string | undefined;
  for (;;) {
    try {
      const client = await present(tokens[0], onState);
      if (client.info.role === "none") askForToken(refusal ?? "This world needs a token.");
      else if (refusal && client.info.role !== "edit") askForToken(refusal);
      return client;
    } catch (error) {
      if (!(error instanceof TerrainError)) throw error;
      const refused = error.code === "unauthorized" && tokens.shift();
      if (refused) {
        refusal ??= describeRefusal(error, refused, refused === given);
      } else {
        show("status", `not answering: ${error.message}`);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }
}
