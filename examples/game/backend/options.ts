import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { z } from "zod";

const USAGE = `Options:
  --host ADDRESS    where to listen (127.0.0.1); 0.0.0.0 lets your network in
  --port NUMBER     the page's port (8080); terraind takes the next one; 0 picks free ones
  --data FOLDER     where the world and its players are kept (world.data, beside world.ini)
  --radius METRES   how far players see (1500)
  --ttl SECONDS     how long a player's token lasts (600)`;

const Options = z.object({
  host: z.string().min(1).default("127.0.0.1"),
  port: z.coerce.number().int().min(0).max(65534).default(8080),
  data: z.string().default(fileURLToPath(new URL("../world.data", import.meta.url))),
  radius: z.coerce.number().min(16).max(8000).default(1500),
  ttl: z.coerce.number().int().min(2).max(86400).default(600),
});

export function readOptions(): z.infer<typeof Options> {
  const text = { type: "string" } as const;
  const { values } = parseArgs({
    options: {
      host: text,
      port: text,
      data: text,
      radius: text,
      ttl: text,
      help: { type: "boolean" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const { data, error } = Options.safeParse(values);
  if (error) throw new Error(`${z.prettifyError(error)}\n${USAGE}`);
  return data;
}
