import type { RunOptions } from "../../../support/process.ts";
import { LARGEST_PIECE, type Send } from "./frames.ts";

/** How many pieces may be under way. */
const WINDOW = 4;

/** A program's input, cut into pieces that are kept until the program has had them. */
export class Input {
  private readonly reader?: Pick<ReadableStreamDefaultReader<Uint8Array>, "read" | "cancel">;
  private readonly underWay: Uint8Array[] = [];
  private fed = 0;
  /** Read, and not yet part of a piece. Small writes gather here while the window is full. */
  private waiting: Uint8Array[] = [];
  private waitingBytes = 0;
  private isRead = false;
  private hasSentEnd = false;
  private roomMade = Promise.withResolvers<void>();

  constructor(
    private readonly program: number,
    source: RunOptions["input"],
    private readonly send: Send,
  ) {
    const isStream = source instanceof ReadableStream;
    this.reader = (isStream ? source : new Response(source).body)?.getReader();
  }

  /** Resolves when all of the source has been read. */
  async read(): Promise<void> {
    while (this.reader && !this.isRead) {
      const { value } = await this.reader.read();
      if (!value) break;
      this.waiting.push(value);
      this.waitingBytes += value.length;
      this.flush();
      while (this.waitingBytes >= LARGEST_PIECE && !this.isRead) await this.roomMade.promise;
    }
    this.isRead = true;
    this.flush();
  }

  confirm(count: number): void {
    this.fed += this.underWay.splice(0, count - this.fed).length;
    this.flush();
    this.wakeReader();
  }

  sendAgain(): void {
    for (const index of this.underWay.keys()) this.sendPiece(index);
    if (this.hasSentEnd) this.sendEnd();
  }

  cancel(): void {
    this.isRead = true;
    this.reader?.cancel().catch(() => {});
    this.wakeReader();
  }

  private flush(): void {
    while (this.waitingBytes > 0 && this.underWay.length < WINDOW) {
      const [first, second] = this.waiting;
      const all = first && !second ? first : Buffer.concat(this.waiting);
      this.underWay.push(all.subarray(0, LARGEST_PIECE));
      this.waiting = all.length > LARGEST_PIECE ? [all.subarray(LARGEST_PIECE)] : [];
      this.waitingBytes = Math.max(0, all.length - LARGEST_PIECE);
      this.sendPiece(this.underWay.length - 1);
    }
    if (this.isRead && this.waitingBytes === 0 && !this.hasSentEnd) this.sendEnd();
  }

  private sendPiece(index: number): void {
    const piece = this.underWay[index];
    if (piece) this.send(`input ${this.program} ${this.fed + index} ${piece.length}`, piece);
  }

  private sendEnd(): void {
    this.hasSentEnd = true;
    this.send(`end ${this.program} ${this.fed + this.underWay.length}`);
  }

  private wakeReader(): void {
    this.roomMade.resolve();
    this.roomMade = Promise.withResolvers();
  }
}
