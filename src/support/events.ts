// The domain tells of its progress here, and never prints. The terminal, a board or a log reads it.

export type AppEvent =
  | {
      readonly kind: "info" | "warning" | "error";
      readonly message: string;
      /** What the user can do about it, one step a line. */
      readonly hints: readonly string[];
    }
  /** The tool's own output, which takes the place of the answer. */
  | { readonly kind: "output"; readonly message: string }
  | { readonly kind: "step started" | "step ended"; readonly message: string };

export class Events {
  constructor(
    readonly emit: (event: AppEvent) => void,
    /** While the reader is behind, a promise that it catches up. Whoever emits without end waits for that. */
    readonly backlog: () => Promise<unknown> | undefined = () => undefined,
  ) {}

  info(message: string, ...hints: string[]): void {
    this.emit({ kind: "info", message, hints });
  }

  warn(message: string, ...hints: string[]): void {
    this.emit({ kind: "warning", message, hints });
  }

  error(message: string, ...hints: string[]): void {
    this.emit({ kind: "error", message, hints });
  }

  output(text: string): void {
    this.emit({ kind: "output", message: text });
  }

  /** For work that is slow enough for the user to wonder. */
  async step<T>(label: string, work: () => Promise<T>): Promise<T> {
    this.emit({ kind: "step started", message: label });
    try {
      return await work();
    } finally {
      this.emit({ kind: "step ended", message: label });
    }
  }
}

export const NO_EVENTS = new Events(() => {});

/** Asks the user a yes-or-no question. */
export type Confirm = (question: string) => Promise<boolean>;

/** The way to the user. */
export interface Interaction {
  readonly events: Events;
  /** Absent when nobody is there to answer. A step that needs an answer then fails, and names its flag. */
  readonly confirm?: Confirm;
}
