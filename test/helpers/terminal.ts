import { join } from "node:path";
import type { User } from "./user.ts";

/** Polls until `check` gives something truthy, and returns that. */
export async function eventually<T>(check: () => T | Promise<T>, describe = () => String(check), timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${describe()}`);
    await Bun.sleep(100);
  }
}

/** A shell in a tmux server of its own, in the user's project. */
export class Terminal {
  private readonly socket: string;

  private constructor(private readonly user: User) {
    this.socket = join(user.root, `tmux-${crypto.randomUUID().slice(0, 8)}`);
  }

  static async open(user: User, env: Record<string, string> = {}) {
    const terminal = new Terminal(user);
    const session = ["new-session", "-d", "-x", "120", "-y", "40", "bash", "--norc"];
    await user.must(["tmux", "-S", terminal.socket, "-f", "/dev/null", ...session], { env });
    return terminal;
  }

  tmux(...args: string[]) {
    return this.user.must(["tmux", "-S", this.socket, ...args]);
  }

  type(text: string) {
    return this.tmux("send-keys", "-l", "--", text);
  }

  press(...keys: string[]) {
    return this.tmux("send-keys", ...keys);
  }

  async enter(line: string) {
    await this.type(line);
    await this.press("Enter");
  }

  screen() {
    return this.tmux("capture-pane", "-p", "-J");
  }

  /** Waits until the screen shows `expected`, and returns the screen. */
  async waitFor(expected: string | RegExp) {
    let screen = "";
    const shows = async () => {
      screen = await this.screen();
      return typeof expected === "string" ? screen.includes(expected) : expected.test(screen);
    };
    await eventually(shows, () => `${expected} on this screen:\n${screen}`);
    return screen;
  }

  async [Symbol.asyncDispose]() {
    await this.tmux("kill-server");
  }
}
