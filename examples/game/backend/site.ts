/** Serves the page's files, and takes its WebSocket. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { isIP } from "node:net";
import { fileURLToPath } from "node:url";
import sirv from "sirv";
import { type WebSocket, WebSocketServer } from "ws";
import { MOST_MESSAGE_BYTES } from "./connection.js";

export async function listen(host: string, port: number): Promise<Server> {
  const files = fileURLToPath(new URL("page", import.meta.url));
  const server = createServer(sirv(files, { dev: true }));
  server.maxConnections = 512;
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EADDRINUSE") throw error;
    throw new Error(`Port ${port} is in use. Stop what uses it, or choose another with --port.`);
  });
  return server;
}

/** Any site that a player visits could open a WebSocket to this machine, under any name. */
function isOwnPage({ headers }: IncomingMessage, host: string): boolean {
  const name = (headers.host ?? "").replace(/:\d+$/, "").replace(/^\[|\]$/g, "");
  const isOwnName = isIP(name) !== 0 || name === "localhost" || name === host;
  return isOwnName && headers.origin === `http://${headers.host}`;
}

export function acceptPages(
  server: Server,
  host: string,
  accept: (socket: WebSocket) => void,
): void {
  const verifyClient = ({ req }: { req: IncomingMessage }): boolean => isOwnPage(req, host);
  const options = { server, path: "/play", maxPayload: MOST_MESSAGE_BYTES, verifyClient };
  new WebSocketServer(options).on("connection", accept);
}
