import { OUTPUT_WINDOW } from "./frames.ts";

const MOST_QUEUED_BYTES = 1024 ** 2;

/** One of a program's two streams, put together from its pieces. The program waits while it is not read. */
export class Output {
  readonly readable: ReadableStream<Uint8Array>;
  /** How many pieces have arrived. */
  received = 0;
  /** How many the pod has been told to forget. */
  taken = 0;
  /** Whether all that the program wrote has arrived, or no more can. */
  isOver = false;
  /** From the seal. Without one, the stream is not known to be whole. */
  exitCode?: number;
  private controller?: ReadableStreamDefaultController<Uint8Array>;

  constructor(
    private readonly seal: string,
    private readonly onTaken: () => void,
  ) {
    this.readable = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.controller = controller;
        },
        pull: () => this.makeRoom(),
        cancel: () => {
          this.controller = undefined;
          this.makeRoom();
        },
      },
      new ByteLengthQueuingStrategy({ highWaterMark: MOST_QUEUED_BYTES }),
    );
  }

  add(number: number, bytes: Buffer): void {
    if (this.isOver || number !== this.received || number >= this.taken + OUTPUT_WINDOW) return;
    this.received++;
    // The seal is written at once and a piece is all that the pipe holds, so it is never split.
    const sealAt = bytes.indexOf(`\0${this.seal} `);
    const content = sealAt < 0 ? bytes : bytes.subarray(0, sealAt);
    if (content.length > 0) this.controller?.enqueue(content);
    if (sealAt < 0) {
      this.makeRoom();
      return;
    }
    const code = /^ (\d{1,3})\n/.exec(bytes.toString("latin1", sealAt + 1 + this.seal.length))?.[1];
    this.exitCode = code === undefined ? undefined : Number(code);
    this.isOver = true;
  }

  close(lastWords = ""): void {
    this.isOver = true;
    if (lastWords) this.controller?.enqueue(Buffer.from(lastWords));
    this.controller?.close();
    this.controller = undefined;
  }

  private makeRoom(): void {
    const isReaderBehind = (this.controller?.desiredSize ?? 1) <= 0;
    if (this.isOver || isReaderBehind || this.received - this.taken < OUTPUT_WINDOW / 2) return;
    this.taken = this.received;
    this.onTaken();
  }
}
