import type { Client, Vec3 } from "terraind-client";
import type { News } from "../shared/messages.js";
import type { Player } from "./player.js";

/** All that the backend knows. The ground itself is the daemon's. */
export class Game {
  /** Everyone who has ever logged in, by name. */
  readonly players = new Map<string, Player>();
  readonly online = new Set<Player>();
  /** The centre of each owner's base. */
  readonly bases = new Map<string, Vec3>();

  /** `terrain` has the edit role. */
  constructor(readonly terrain: Client) {}

  tellAll(news: News): void {
    const text = JSON.stringify(news);
    for (const player of this.online) player.socket?.send(text);
  }

  tellBases(): void {
    this.tellAll({ type: "bases", bases: [...this.bases] });
  }
}
