// What crosses a channel. A frame is a line of words. P is a program's number, and S is `out` or `err`.
//
//   To the pod                                            From the pod
//   run P SIZE SEAL   a script follows, then `whole`      piece P S N SIZE   the bytes follow
//   input P N SIZE    the bytes follow, then `whole`      closed P S COUNT   no piece comes after these
//   end P COUNT       no input comes after these          fed P COUNT        the program has had this input
//   taken P S COUNT   these pieces can go                 ready              the answer to `ping`
//   report P OUT ERR  send again from these pieces on     refused WHY        the channel cannot go on
//   drop P, ping, bye
//
// Any frame may be sent twice, so after a cut each side repeats all that it is not sure of.

import { PatchlabError } from "../../../support/errors.ts";

export type StreamName = "out" | "err";

export type ProgramFrame = { readonly program: number } & (
  | { readonly kind: "piece"; readonly stream: StreamName; readonly number: number; readonly bytes: Buffer }
  | { readonly kind: "closed"; readonly stream: StreamName; readonly count: number }
  | { readonly kind: "fed"; readonly count: number }
);

export type Frame = ProgramFrame | { readonly kind: "ready" } | { readonly kind: "refused"; readonly reason: string };

/** Sends a frame, with the bytes that follow its line. */
export type Send = (line: string, bytes?: Uint8Array) => void;

export const LARGEST_PIECE = 1024 ** 2;
/** How many pieces of a stream the pod sends before it waits for `taken`. */
export const OUTPUT_WINDOW = 32;

const LONGEST_LINE = 200;
const LINE_FEED = 10;

/** A frame that the end of the stream cuts short is left out. Anything that is no frame is an error. */
export async function* readFrames(stream: AsyncIterable<Uint8Array>): AsyncIterable<Frame> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of stream) {
    rest = Buffer.concat([rest, chunk]);
    for (let next = firstFrame(rest); next; next = firstFrame(rest)) {
      rest = rest.subarray(next.length);
      yield next.frame;
    }
  }
}

function firstFrame(buffer: Buffer): { frame: Frame; length: number } | undefined {
  const start = buffer.subarray(0, LONGEST_LINE).indexOf(LINE_FEED) + 1;
  if (start === 0 && buffer.length < LONGEST_LINE) return undefined;
  const line = buffer.toString("utf8", 0, start).trimEnd();
  const [, program, stream, number, size] = /^piece (\d+) (out|err) (\d+) +(\d+)$/.exec(line) ?? [];
  if (!(Number(size) <= LARGEST_PIECE)) return { frame: parseLine(line), length: start };
  const length = start + Number(size);
  if (buffer.length < length) return undefined;
  const bytes = buffer.subarray(start, length);
  return {
    frame: { kind: "piece", program: Number(program), stream: stream as StreamName, number: Number(number), bytes },
    length,
  };
}

function parseLine(line: string): Frame {
  if (line === "ready") return { kind: "ready" };
  if (line.startsWith("refused ")) return { kind: "refused", reason: line.slice("refused ".length) };
  const [isKnown, program, stream, count] = /^(?:fed|closed) (\d+) (?:(out|err) )?(\d+)$/.exec(line) ?? [];
  if (!isKnown) throw new PatchlabError("The container sent something that is no frame");
  const numbers = { program: Number(program), count: Number(count) };
  return stream ? { kind: "closed", stream: stream as StreamName, ...numbers } : { kind: "fed", ...numbers };
}
