// Text of any length, in the room that there is for it.

import { html, type Markup } from "./markup.ts";

const LONGEST_TEXT = 50_000;

/** Of a text that is too long, `keep` says which end matters. */
export function fitted(
  text: string,
  room: number,
  render: (text: string) => Markup,
  keep: "start" | "end" = "start",
): Markup {
  const whole = text.replaceAll("\r\n", "\n").trimEnd();
  for (let length = Math.min(whole.length, LONGEST_TEXT, room); ; length = Math.floor(length / 2)) {
    const part = keep === "start" ? whole.slice(0, length) : whole.slice(whole.length - length);
    const shown = render(part.toWellFormed());
    if (Buffer.byteLength(shown.text) > room && length > 0) continue;
    if (length === whole.length) return shown;
    const which = keep === "start" ? "first" : "last";
    return html`${shown}<p class="cut">Cut short: these are the ${which} ${length} of ${whole.length} characters</p>`;
  }
}
