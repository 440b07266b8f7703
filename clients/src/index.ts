import { Client } from "./client.js";
import type { Options } from "./session.js";
import { dialWebSocket } from "./transport.js";

export type { Client };
export type { TokenSource } from "./login.js";
export { decodeMesh, decoderReady, type Mesh, placementOf } from "./mesh.js";
export * from "./protocol.js";
export type { CallOptions, Options, State } from "./session.js";
export { type Commit, keyOf, type View, type ViewHandlers } from "./view.js";
export type { Watch } from "./watch.js";

// This avoids randomUUID, because pages served over plain HTTP lack it.
const randomId = (): string => crypto.getRandomValues(new BigUint64Array(2)).join("-");

export function connect(options: Options): Promise<Client> {
  return Client.open(options, { dial: dialWebSocket, randomId });
}
