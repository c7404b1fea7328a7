// Reading the output of a running program, no faster than it is used and with little of it in memory.
import { rm, writeFile } from "node:fs/promises";
import { firstWords } from "./cut.ts";
import { PatchlabError } from "./errors.ts";
import { formatBytes } from "./text.ts";

export const LONGEST_LINE = 2 * 1024 ** 2;
const LARGEST_SAVED_BYTES = 4 * 1024 ** 3;
const CUT_NOTE = `[the rest of a line of over ${formatBytes(LONGEST_LINE)} is left out]`;

type StreamName = "stdout" | "stderr";

export interface OutputLines {
  readonly stream: StreamName;
  /** Those that arrived together. None when only a part of a line has, which is a sign of life too. */
  readonly lines: readonly string[];
}

/** Of both streams, in the order in which they arrive. The program waits while they are not taken. */
export function outputLines(child: Record<StreamName, ReadableStream<Uint8Array>>): AsyncIterable<OutputLines> {
  const { readable, writable } = new TransformStream<OutputLines, OutputLines>();
  const writer = writable.getWriter();
  const forward = async (stream: StreamName): Promise<void> => {
    for await (const lines of readBatches(child[stream])) await writer.write({ stream, lines });
  };
  Promise.all([forward("stdout"), forward("stderr")])
    .then(() => writer.close())
    .catch((error) => writer.abort(error));
  return readable;
}

/** A line that is longer than `LONGEST_LINE` is cut, and ends with a note that says so. */
export async function* readLines(stream: ReadableStream<Uint8Array>): AsyncIterable<string> {
  for await (const lines of readBatches(stream)) yield* lines;
}

/** The same bytes, and an error that names `subject` once they are more than `mostBytes`. */
export function atMost(
  stream: ReadableStream<Uint8Array>,
  mostBytes: number,
  subject: string,
): ReadableStream<Uint8Array> {
  let bytes = 0;
  return stream.pipeThrough(
    new TransformStream({
      transform(chunk: Uint8Array, controller) {
        bytes += chunk.length;
        if (bytes > mostBytes) throw new PatchlabError(`${subject} is larger than ${formatBytes(mostBytes)}`);
        controller.enqueue(chunk);
      },
    }),
  );
}

/** Leaves no file when it fails. */
export async function saveStream(path: string, stream: ReadableStream<Uint8Array>, subject: string): Promise<void> {
  try {
    await writeFile(path, atMost(stream, LARGEST_SAVED_BYTES, subject));
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
}

async function* readBatches(stream: ReadableStream<Uint8Array>): AsyncIterable<string[]> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of stream) {
    const [first = "", ...rest] = decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [unfinished.length > LONGEST_LINE ? unfinished : unfinished + first, ...rest];
    unfinished = lines.pop() ?? "";
    yield lines.map(shortened);
  }
  if (unfinished) yield [shortened(unfinished)];
}

function shortened(line: string): string {
  return line.length > LONGEST_LINE ? firstWords(line, LONGEST_LINE) + CUT_NOTE : line;
}
