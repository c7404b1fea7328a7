import { type Duplex, PassThrough, Readable } from "node:stream";
import type { Container } from "../../engine/container.ts";
import { bundle } from "../../support/embed.macro.ts" with { type: "macro" };
import { readEnd } from "../../support/process.ts";
import { shellScript } from "../../support/runner.ts";
import { lastLines } from "../../support/text.ts";
import { type InnerTask, joinPipes } from "./channel.ts";

export interface Tunnel extends Disposable {
  readonly pipes: Duplex;
  /** Resolves to the inner end's last words. */
  readonly ended: Promise<string>;
}

const INNER_END = bundle("src/proxy/tunnel/inner.ts", "script");
const SCRIPT = 'BUN_BE_BUN=1 exec "$1" --no-env-file --config=/dev/null -e "$2" "$3"';

/** Starts the inner end on `runtime`, a Bun executable in the container. It ends when its stdin does. */
export function startTunnel(container: Container, runtime: string, task: InnerTask): Tunnel {
  const toContainer = new PassThrough();
  const child = container.start(shellScript(SCRIPT, runtime, INNER_END, JSON.stringify(task)), {
    input: Readable.toWeb(toContainer) as ReadableStream<Uint8Array>,
  });
  const pipes = joinPipes(Readable.fromWeb(child.stdout), toContainer);
  pipes.on("error", () => child.kill());
  return {
    pipes,
    ended: Promise.all([readEnd(child.stderr), child.exited]).then(([messages]) => lastLines(messages, 5)),
    [Symbol.dispose]: () => child.kill(),
  };
}
