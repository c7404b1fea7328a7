// Tells text that was not saved as UTF-8 from UTF-8, and from what is not text.

import { isUtf8 } from "node:buffer";

const SAMPLE_BYTES = 1024 ** 2;
/** Formats that may have no control byte to give them away. */
const BINARY_STARTS = /^(%PDF-|%!PS)/;

/** In words, for a message. */
export function foreignEncodingOf(bytes: Uint8Array): string | undefined {
  const sample = Buffer.from(bytes.subarray(0, SAMPLE_BYTES));
  const text = sample.toString("latin1");
  if (isUtf16(text)) return "UTF-16";
  const isBinary = BINARY_STARTS.test(text) || /[^\P{Cc}\t\n\f\r\x80-\x9f]/u.test(text);
  // A sample may end in the middle of a character.
  const whole = sample.length < SAMPLE_BYTES ? text : text.replace(/[\xc0-\xff][\x80-\xbf]{0,2}$/, "");
  return isBinary || isUtf8(sample.subarray(0, whole.length)) ? undefined : "Windows-1252 or another older encoding";
}

/** As much of a file's start as `foreignEncodingOf` looks at. */
export function readSample(path: string): Promise<Uint8Array> {
  return Bun.file(path).slice(0, SAMPLE_BYTES).bytes();
}

/** By its byte order mark, or by Latin letters with a zero byte beside each. */
function isUtf16(latin1: string): boolean {
  return /^(\xff\xfe|\xfe\xff|\0?([\t\n\r -~]\0){8})/.test(latin1);
}
