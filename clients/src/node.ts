/** The package as Node sees it: `connect` also takes `tcp://` and `tls://` addresses. */
import { decodeMultiStream } from "@msgpack/msgpack";
import { randomUUID } from "node:crypto";
import { createConnection, isIP } from "node:net";
import { connect as connectTls } from "node:tls";
import { Client } from "./client.js";
import { TerrainError } from "./protocol.js";
import type { Options } from "./session.js";
import { type Dialer, dialWebSocket } from "./transport.js";

export * from "./index.js";

const dialTcp: Dialer = (url, listener) => {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  // Node 18 would try only a name's first address, and `localhost` often has ::1 first.
  const peer = { host, autoSelectFamily: true };
  const socket =
    url.protocol === "tls:"
      ? connectTls({ ...peer, port: Number(url.port || 443), servername: isIP(host) ? "" : host })
      : createConnection({ ...peer, port: Number(url.port || 7373) });
  socket.setNoDelay().setKeepAlive(true);

  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const bytes of socket as AsyncIterable<Uint8Array>) {
      listener.bytes(bytes.length);
      yield bytes;
    }
  }

  // Each message gets a microtask, so that a handler's exception does not end the connection.
  async function read(): Promise<string> {
    for await (const message of decodeMultiStream(counted()))
      queueMicrotask(() => listener.message(message));
    return "the daemon closed the connection";
  }

  void read()
    // When several addresses fail, the error has a code and no message.
    .catch((error: NodeJS.ErrnoException) => error.message || String(error.code))
    .then((cause) => listener.closed(cause));
  return { send: (message) => socket.write(message), close: () => socket.destroy() };
};

export async function connect(options: Options): Promise<Client> {
  const isTcp = ["tcp:", "tls:"].includes(new URL(options.url).protocol);
  if (!isTcp && typeof WebSocket === "undefined") {
    throw new TerrainError("bad_request", "this Node has no WebSocket; use tcp://HOST:PORT");
  }
  return Client.open(options, { dial: isTcp ? dialTcp : dialWebSocket, randomId: randomUUID });
}
