/** Fetches one chunk, in the lattice format where the program has named no other. */
import { type ChunkArgs, type ChunkHead, type Format, TerrainError } from "./protocol.js";
import type { CallOptions, Session } from "./session.js";

type Reply = ChunkHead & { data?: Uint8Array };

export async function fetchChunk(
  session: Session,
  args: ChunkArgs<Format>,
  options?: CallOptions,
): Promise<ChunkHead> {
  const isNamed = args.format === "lattice";
  const { codec } = session;
  if (isNamed && !codec) throw session.lackOfCodec();
  if (!codec || (args.format && !isNamed)) return session.call("chunk", args, options);

  // The call may be answered after a reconnect, by a daemon that lacks this version of the format.
  const reply = await session
    .call<Reply>("chunk", { ...args, format: "lattice" }, options)
    .catch((error: TerrainError) => {
      if (isNamed || error.code !== "bad_request" || session.codec) throw error;
    });
  if (reply) {
    const { data, ...head } = reply;
    const chunk = data ? codec.decode(head, data) : head;
    if (chunk?.etag === head.etag) return isNamed ? { ...reply, ...chunk } : chunk;
  }
  if (isNamed) throw new TerrainError("internal", "the chunk's lattice data did not decode");
  return session.call("chunk", args, options);
}
