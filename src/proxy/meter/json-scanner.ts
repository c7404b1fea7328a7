// Reads the JSON in a reply as it passes, and keeps none of it. What stands between the documents is skipped, so one
// scanner serves plain JSON, JSON lines and server-sent events.

/** A path is the keys that lead to a value, joined by dots. An array adds no key. */
export interface JsonVisitor {
  /** `start` is the beginning of the string as it is written, and `bytes` the length of the whole. */
  string(path: string, start: string, bytes: number): void;
  number(path: string, value: number): void;
  documentEnd(): void;
}

interface Level {
  /** Of the object or array itself. */
  readonly path: string;
  readonly isObject: boolean;
  /** Of the value that comes next. Unset where an object's key does. */
  valuePath?: string;
}

const KEPT_BYTES = 200;
const STRING_STOP = /["\\\n]/g;
const NUMBER_PART = /[\d+.eE-]/;

export class JsonScanner {
  private readonly levels: Level[] = [];
  private string?: { start: string; bytes: number };
  private isEscaped = false;
  private digits = "";
  private isLineEmpty = false;

  constructor(private readonly visitor: JsonVisitor) {}

  write(chunk: Buffer): void {
    const text = chunk.toString("latin1");
    for (let at = 0; at < text.length; ) {
      if (this.string) at = this.readString(this.string, text, at);
      else this.readMark(text.charAt(at++));
    }
  }

  /** Returns the place at which to go on. */
  private readString(string: { start: string; bytes: number }, text: string, from: number): number {
    STRING_STOP.lastIndex = from + Number(this.isEscaped);
    const stop = STRING_STOP.exec(text)?.index ?? text.length;
    this.isEscaped = text[stop] === "\\";
    const end = stop + Number(this.isEscaped);
    if (string.bytes < KEPT_BYTES) string.start += text.slice(from, Math.min(end, from + KEPT_BYTES - string.bytes));
    string.bytes += end - from;
    if (stop === text.length || this.isEscaped) return end;

    this.string = undefined;
    const level = this.levels.at(-1);
    // No string holds a line feed, so this was no JSON.
    if (text[stop] === "\n" || !level) this.levels.length = 0;
    else if (level.valuePath === undefined)
      level.valuePath = level.path ? `${level.path}.${string.start}` : string.start;
    else this.visitor.string(level.valuePath, string.start, string.bytes);
    return stop + 1;
  }

  private readMark(mark: string): void {
    const level = this.levels.at(-1);
    if (!level && mark === "{") this.open("", true);
    if (!level) return;
    if (NUMBER_PART.test(mark)) {
      if (this.digits.length < KEPT_BYTES) this.digits += mark;
      return;
    }
    // The `e` of `true` is no number.
    if (this.digits && Number.isFinite(Number(this.digits)))
      this.visitor.number(level.valuePath ?? "", Number(this.digits));
    this.digits = "";

    const endsEvent = mark === "\n" && this.isLineEmpty;
    if (mark !== "\r") this.isLineEmpty = mark === "\n";
    if (endsEvent) this.levels.length = 0;
    else if (mark === '"') this.string = { start: "", bytes: 0 };
    else if (mark === "{" || mark === "[") this.open(level.valuePath ?? "", mark === "{");
    else if (mark === "," && level.isObject) level.valuePath = undefined;
    else if (mark === "}" || mark === "]") this.close();
  }

  private open(path: string, isObject: boolean): void {
    this.isLineEmpty = false;
    this.levels.push({ path, isObject, valuePath: isObject ? undefined : path });
  }

  private close(): void {
    this.levels.pop();
    if (this.levels.length === 0) this.visitor.documentEnd();
  }
}
