// A pseudo-terminal that outlives the user's. One terminal at a time can attach to it, through a socket.

import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { createInterface } from "node:readline";
import * as v from "valibot";
import type { PseudoTerminal, TerminalInput } from "../support/process.ts";
import type { Size } from "./protocol.ts";
import { DEFAULT_SIZE, ViewerMessage } from "./protocol.ts";
import { Screen } from "./screen.ts";

/** A viewer that is this far behind skips to the current screen. */
const MOST_UNSENT_BYTES = 1024 ** 2;
const CLEAR = "\u001b[?1049l\u001b[0m\u001b[H\u001b[2J";

export class SharedTerminal implements PseudoTerminal, Disposable {
  private readonly screen: Screen;
  private readonly server: Server = createServer((socket) => this.serve(socket));
  private readonly firstViewer = Promise.withResolvers<void>();
  private terminal?: TerminalInput;
  private size = DEFAULT_SIZE;
  private viewer?: Socket;
  /** Output that follows a redraw which is still being made. */
  private heldBack?: Uint8Array[];

  private constructor(private readonly socketPath: string) {
    // An attached terminal answers for itself.
    this.screen = new Screen(this.size, (reply) => this.viewer || this.type(reply));
  }

  static async listen(socketPath: string): Promise<SharedTerminal> {
    const shared = new SharedTerminal(socketPath);
    rmSync(socketPath, { force: true });
    await once(shared.server.listen(socketPath), "listening");
    return shared;
  }

  get options(): PseudoTerminal["options"] {
    return { cols: this.size.columns, rows: this.size.rows, data: (_, output) => this.show(output.slice()) };
  }

  /** Resolves when a terminal has first attached, and has told its size. */
  get attached(): Promise<void> {
    return this.firstViewer.promise;
  }

  get hasViewer(): boolean {
    return this.viewer !== undefined;
  }

  get text(): string {
    return this.screen.text;
  }

  adopt(terminal: TerminalInput): void {
    this.terminal?.close();
    this.terminal = terminal;
  }

  [Symbol.dispose](): void {
    // First, as that is how a viewer tells the end from being replaced.
    rmSync(this.socketPath, { force: true });
    this.server.close();
    this.viewer?.end();
    this.viewer?.unref();
    this.viewer = undefined;
    this.terminal?.close();
    this.screen[Symbol.dispose]();
  }

  private serve(socket: Socket): void {
    socket.on("error", () => {});
    socket.on("close", () => {
      if (this.viewer === socket) this.viewer = undefined;
    });
    const lines = createInterface({ input: socket }).on("error", () => {});
    lines.once("line", (first) => {
      this.viewer?.destroy();
      this.viewer = socket;
      this.receive(first);
      if (this.terminal) this.redraw(socket);
      this.firstViewer.resolve();
      lines.on("line", (line) => this.receive(line));
    });
  }

  private receive(line: string): void {
    const { success, output: message } = v.safeParse(v.pipe(v.string(), v.parseJson(), ViewerMessage), line);
    if (!success) return;
    if ("keys" in message) this.type(Buffer.from(message.keys, "latin1"));
    else this.resize(message.size);
  }

  private type(keys: string | Uint8Array): void {
    if (this.terminal?.closed === false) this.terminal.write(keys);
  }

  private resize(size: Size): void {
    this.size = size;
    this.screen.resize(size);
    if (this.terminal?.closed === false) this.terminal.resize(size.columns, size.rows);
  }

  private show(output: Uint8Array): void {
    this.screen.write(output);
    const { viewer, heldBack } = this;
    if (heldBack) heldBack.push(output);
    else if (viewer && viewer.writableLength < MOST_UNSENT_BYTES && viewer.listenerCount("drain") === 0)
      viewer.write(output);
    else if (viewer?.listenerCount("drain") === 0) viewer.once("drain", () => this.redraw(viewer));
  }

  private redraw(viewer: Socket): void {
    const heldBack: Uint8Array[] = [];
    this.heldBack = heldBack;
    this.screen.redraw((sequences) => {
      if (this.heldBack === heldBack) this.heldBack = undefined;
      viewer.write(Buffer.concat([Buffer.from(CLEAR + sequences), ...heldBack]));
    });
  }
}
