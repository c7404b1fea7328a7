import { ByteReader } from "./byte-reader.ts";
import type { Git } from "./git.ts";

/** Sends a request, and returns where its answer is to be read. */
type Ask = (request: string | Buffer) => ByteReader;

/** Keeps one git running for as long as `talk` takes, for a command that answers each request as it comes. */
export async function converse<T>(git: Git, args: readonly string[], talk: (ask: Ask) => Promise<T>): Promise<T> {
  const requests = new TransformStream<Uint8Array, Uint8Array>();
  const writer = requests.writable.getWriter();
  // A git that has stopped reading says why in its exit code.
  const ignore = (): void => {};
  const { promise: result, resolve } = Promise.withResolvers<T>();
  await git.pipe(args, { input: requests.readable, env: { GIT_FLUSH: "1" } }, async (output) => {
    const answers = new ByteReader(output);
    const ask: Ask = (request) => {
      writer.write(Buffer.from(request)).catch(ignore);
      return answers;
    };
    resolve(await talk(ask).finally(() => void writer.close().catch(ignore)));
  });
  return result;
}
