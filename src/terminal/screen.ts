// What a full-screen program has drawn, kept so that a terminal that comes later can be shown the same.

import { SerializeAddon } from "@xterm/addon-serialize";
import { Terminal } from "@xterm/headless";
import type { Size } from "./protocol.ts";

const SCROLLBACK_LINES = 1000;
/** The emulator cannot hold the program up, so output that it is this far behind on is dropped. */
const MOST_PENDING_BYTES = 4 * 1024 ** 2;
/** Those that the serializer forgets: the cursor's visibility, the mouse's encodings and reports of a new theme. */
const EXTRA_MODES = [25, 1005, 1006, 1015, 1016, 2027, 2031];

/** By the last letter of a sequence that repeats something. The emulator would do it however long that takes. */
const MOST_REPEATS = { S: 200, T: 200, L: 200, M: 200, b: 5000, I: 5000, Z: 5000 };
/** Combining marks can make one cell hold any amount. */
const LONGEST_TEXT = 4 * 1024 ** 2;

export class Screen implements Disposable {
  private readonly emulator: Terminal;
  private readonly serializer = new SerializeAddon();
  /** By what each sets, the latest sequence. */
  private readonly modes = new Map<string, string>();
  private pendingBytes = 0;

  /** `answer` gets the emulator's replies to what the program asks of its terminal. */
  constructor({ columns, rows }: Size, answer: (reply: string) => void) {
    this.emulator = new Terminal({ cols: columns, rows, scrollback: SCROLLBACK_LINES, allowProposedApi: true });
    this.emulator.loadAddon(this.serializer);
    this.emulator.onData(answer);
    this.trackModes();
    this.ignoreHugeCounts();
  }

  write(output: Uint8Array): void {
    if (this.pendingBytes > MOST_PENDING_BYTES) return;
    this.pendingBytes += output.length;
    this.emulator.write(output, () => {
      this.pendingBytes -= output.length;
    });
  }

  resize({ columns, rows }: Size): void {
    this.emulator.resize(columns, rows);
  }

  /** Gives `show` the sequences that draw all that has been written so far, before any later output is taken in. */
  redraw(show: (sequences: string) => void): void {
    this.emulator.write("", () => show(this.serializer.serialize() + [...this.modes.values()].join("")));
  }

  /** Without colours, which may change while nothing happens. */
  get text(): string {
    const { rows, buffer } = this.emulator;
    const lineAt = (row: number): string =>
      buffer.active.getLine(buffer.active.baseY + row)?.translateToString(true) ?? "";
    const text = Array.from({ length: rows }, (_, row) => lineAt(row)).join("\n");
    if (text.length > LONGEST_TEXT) this.emulator.reset();
    return text;
  }

  [Symbol.dispose](): void {
    this.emulator.dispose();
  }

  private ignoreHugeCounts(): void {
    for (const [final, most] of Object.entries(MOST_REPEATS))
      this.emulator.parser.registerCsiHandler({ final }, ([count]) => Number(count) > most);
  }

  private trackModes(): void {
    const watch = (prefix: string, final: string, note: (parameters: number[]) => unknown): void => {
      this.emulator.parser.registerCsiHandler({ prefix, final }, (parameters) => {
        note(parameters.flat());
        return false;
      });
    };
    for (const final of ["h", "l"]) {
      watch("?", final, (modes) => {
        for (const mode of modes) if (EXTRA_MODES.includes(mode)) this.modes.set(`${mode}`, `\u001b[?${mode}${final}`);
      });
    }
    // The two protocols that tell Shift-Enter from Enter.
    watch(">", "u", ([flags]) => this.modes.set("keys", `\u001b[>${flags ?? 0}u`));
    watch("<", "u", () => this.modes.delete("keys"));
    watch(">", "m", (parameters) => this.modes.set("other keys", `\u001b[>${parameters.join(";")}m`));
  }
}
