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

export const dialWebSocket: Dialer = (url, listener) => {
  const socket = new WebSocket(url);
  const early: Uint8Array[] = [];
  socket.binaryType = "arraybuffer";
  socket.onopen = () => early.splice(0).forEach((message) => socket.send(message));
  socket.onclose = (event) => listener.closed(`the WebSocket closed with code ${event.code}`);
  socket.onmessage = (event: MessageEvent<ArrayBuffer>) => {
    listener.bytes(event.data.byteLength);
    listener.message(decode(event.data));
  };
  return {
    send(message) {
      if (socket.readyState === WebSocket.OPEN) socket.send(message);
      else early.push(message);
    },
    close: () => socket.close(),
  };
};
