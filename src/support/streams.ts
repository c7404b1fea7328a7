// Reading the output of a running program.
import type { Child } from "./process.ts";

export interface OutputLine {
  readonly stream: "stdout" | "stderr";
  readonly line: string;
}

/** Of both streams, in the order in which they arrive. */
export function outputLines(child: Child): AsyncIterable<OutputLine> {
  return new ReadableStream<OutputLine>({
    start(controller) {
      const forward = async (stream: OutputLine["stream"]): Promise<void> => {
        for await (const line of readLines(child[stream])) controller.enqueue({ stream, line });
      };
      Promise.all([forward("stdout"), forward("stderr")]).then(
        () => controller.close(),
        (error) => controller.error(error),
      );
    },
  });
}

export async function* readLines(stream: ReadableStream<Uint8Array>): AsyncIterable<string> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of stream) {
    const [first = "", ...rest] = decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [unfinished + first, ...rest];
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
  if (unfinished) yield unfinished;
}
