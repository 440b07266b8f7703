import type { News, Order } from "../shared/messages.js";
import { REFUSED } from "../shared/rules.js";

/** A secret that this browser makes once. It proves that a name is this browser's. */
function ownKey(): string {
  const key = localStorage.getItem("key") ?? crypto.getRandomValues(new BigUint64Array(4)).join();
  localStorage.setItem("key", key);
  return key;
}

export interface Listener {
  onNews(news: News): void;
  /** The connection is lost, and is being made again. */
  onLost(): void;
  onRefused(reason: string): void;
}

/** The page's connection to the game's backend. */
export class Backend {
  private socket?: WebSocket;
  private takeToken?: (token: string) => void;

  constructor(
    private readonly name: string,
    private readonly listener: Listener,
  ) {
    this.open();
  }

  send(order: Order): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(order));
  }

  fetchToken(): Promise<string> {
    this.send({ type: "token" });
    return new Promise((resolve) => (this.takeToken = resolve));
  }

  private open(): void {
    const socket = (this.socket = new WebSocket(`ws://${location.host}/play`));
    socket.onopen = () => this.send({ type: "login", name: this.name, key: ownKey() });
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const news = JSON.parse(data) as News;
      if (news.type === "token") this.takeToken?.(news.token);
      else this.listener.onNews(news);
    };
    socket.onclose = ({ code, reason }) => {
      if (code === REFUSED) return this.listener.onRefused(reason);
      this.listener.onLost();
      setTimeout(() => this.open(), 1000);
    };
  }
}
