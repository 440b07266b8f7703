import { decodeMultiStream, encode } from "@msgpack/msgpack";
import { once } from "node:events";
import { createConnection, createServer, type Socket } from "node:net";
import { type Client, connect, type Options } from "../src/node.js";
import type { Daemon } from "./daemon.js";

/** Stands between a client and a daemon, and can read, change, delay and cut what passes. */
export class Relay {
  /** The method and the arguments of each request. */
  readonly requests: [string, Record<string, unknown>][] = [];
  /** Changes the result of `hello`. */
  greet = (info) => info;
  /** Changes the `data` of a lattice notification, or of a chunk. */
  alter = (data: Uint8Array) => data;
  /** The relay reads nothing more from the daemon until this resolves. */
  stall?: Promise<unknown>;
  client: Client;

  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((near) => {
    const [host, port] = this.daemon.address.split(":");
    const far = createConnection(Number(port), host);
    for (const socket of [near, far]) this.sockets.add(socket.setNoDelay().on("error", () => {}));
    Promise.race([this.passRequests(near, far), this.passReplies(far, near)])
      .catch(() => {})
      .finally(() => [near, far].forEach((socket) => socket.destroy()));
  });

  /** New connections go to `daemon`, which a test may change. */
  private constructor(public daemon: Daemon) {}

  static async run(
    daemon: Daemon,
    test: (relay: Relay, client: Client) => Promise<void>,
    options: Partial<Options> = {},
  ) {
    const relay = new Relay(daemon);
    await once(relay.server.listen(0, "127.0.0.1"), "listening");
    try {
      const url = `tcp://127.0.0.1:${relay.server.address().port}`;
      relay.client = await connect({ url, ...options });
      await test(relay, relay.client);
    } finally {
      relay.client?.close();
      relay.cut();
      relay.server.close();
    }
  }

  cut() {
    this.sockets.forEach((socket) => socket.destroy());
    this.sockets.clear();
  }

  /** The arguments of the requests for one method. */
  sent(method: string) {
    return this.requests.filter(([name]) => name === method).map(([, args]) => args);
  }

  private async passRequests(from: Socket, to: Socket) {
    for await (const message of decodeMultiStream(from)) {
      this.requests.push([message[2], message[3][0]]);
      to.write(encode(message));
    }
  }

  private async passReplies(from: Socket, to: Socket) {
    for await (const message of decodeMultiStream(from)) {
      await this.stall;
      const body = message[0] === 2 ? message[2][0] : message[3];
      if (body?.protocol) message[3] = this.greet(body);
      if (body?.data) body.data = this.alter(new Uint8Array(body.data));
      to.write(encode(message));
    }
  }
}
