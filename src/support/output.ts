// The two streams of a running program, as one.
import type { Child } from "./process.ts";
import { readLines } from "./text.ts";

export interface OutputLine {
  readonly stream: "stdout" | "stderr";
  readonly line: string;
}

/** In the order in which they arrive. */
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
