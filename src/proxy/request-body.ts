// A request's body, where it has to be read before it is sent, or sent twice.
import type { Exchange } from "./exchange.ts";

const LARGEST_BODY = 128 * 1024 ** 2;
const MOST_HELD_BYTES = 256 * 1024 ** 2;

/** Of all requests together, since the container must not decide how much memory the host needs. */
let heldBytes = 0;

export async function readBody(exchange: Exchange): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  exchange.stream.once("close", () => {
    heldBytes -= size;
  });
  for await (const chunk of exchange.stream.iterator({ destroyOnReturn: false })) {
    if (exchange.stream.destroyed) break;
    size += chunk.length;
    heldBytes += chunk.length;
    if (size > LARGEST_BODY || heldBytes > MOST_HELD_BYTES) throw new Error("it is too large");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
