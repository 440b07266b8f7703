/** Serves the page's files, and takes its WebSocket. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { isIP } from "node:net";
import { fileURLToPath } from "node:url";
import sirv from "sirv";
import { type WebSocket, WebSocketServer } from "ws";
import { MOST_MESSAGE_BYTES } from "./connection.js";

export async function listen(host: string, port: number): Promise<Server> {
  const serve = sirv(fileURLToPath(new URL("page", import.meta.url)), { dev: true });
  const server = createServer((request, response) => {
    if (isOwnName(request, host)) serve(request, response);
    else response.writeHead(403).end("Open the game by its IP address, not by this name.\n");
  });
  server.maxConnections = 512;
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EADDRINUSE") throw error;
    throw new Error(`Port ${port} is in use. Stop what uses it, or choose another with --port.`);
  });
  return server;
}

/** Any site could point a name of its own at this machine. */
function isOwnName({ headers }: IncomingMessage, host: string): boolean {
  const name = (headers.host ?? "").replace(/:\d+$/, "").replace(/^\[|\]$/g, "");
  return isIP(name) !== 0 || name === "localhost" || name === host;
}

/** Any site that a player visits could open a WebSocket to this machine. */
function isOwnPage(request: IncomingMessage, host: string): boolean {
  return isOwnName(request, host) && request.headers.origin === `http://${request.headers.host}`;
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
