import { decode } from "@msgpack/msgpack";

export interface Listener {
  message(value: unknown): void;
  bytes(count: number): void;
  /** Called once, also if the connection never opened. */
  closed(cause: string): void;
}

/** One connection. What is sent before it opens is sent when it does. */
export interface Transport {
  send(message: Uint8Array): void;
  close(): void;
}

export type Dialer = (url: URL, listener: Listener) => Transport;

/** The daemon sends a long message in parts, since a WebSocket shows nothing of one until it is whole. */
function joinParts(deliver: (message: unknown) => void): (message: unknown) => void {
  let whole: Uint8Array | undefined;
  let filled = 0;
  return (message) => {
    const [type, method, parameters] = message as [number, unknown, unknown];
    if (type !== 2 || method !== "part") return deliver(message);
    const [{ size, data }] = parameters as [{ size: number; data: Uint8Array }];
    const bytes = (whole ??= new Uint8Array(size));
    bytes.set(data, filled);
    filled += data.length;
    if (filled < size) return;
    [whole, filled] = [undefined, 0];
    deliver(decode(bytes));
  };
}

export const dialWebSocket: Dialer = (url, listener) => {
  const socket = new WebSocket(url);
  const early: Uint8Array[] = [];
  const receive = joinParts((message) => listener.message(message));
  socket.binaryType = "arraybuffer";
  socket.onopen = () => early.splice(0).forEach((message) => socket.send(message));
  socket.onclose = (event) => listener.closed(`the WebSocket closed with code ${event.code}`);
  socket.onmessage = (event: MessageEvent<ArrayBuffer>) => {
    listener.bytes(event.data.byteLength);
    receive(decode(event.data));
  };
  return {
    send(message) {
      if (socket.readyState === WebSocket.OPEN) socket.send(message);
      else early.push(message);
    },
    close: () => socket.close(),
  };
};
