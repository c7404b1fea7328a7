// One prompt, and what comes of it.

export interface TurnRequest {
  readonly prompt: string;
  /** Container paths of files to attach. */
  readonly files: readonly string[];
  /** These three default to what the session was asked for. */
  readonly conversation?: string;
  readonly agent?: string;
  readonly model?: string;
  /** What the turn may still spend. */
  readonly allowance?: Allowance;
}

export interface Allowance {
  readonly tokens?: number;
  /** In US dollars. With this set, a model with no known price is refused. */
  readonly cost?: number;
  /** Models that may follow, so that a missing price is found before anything is spent. */
  readonly laterModels: readonly string[];
}

export interface Notice {
  readonly kind: "notice" | "warning";
  readonly message: string;
}

/** Texts are whole, so that the reader can take credentials out before it shortens them. */
export type TurnEvent =
  | { readonly kind: "conversation"; readonly id: string }
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "action"; readonly summary: string; readonly hasFailed: boolean }
  | Notice
  | { readonly kind: "error"; readonly message: string; readonly lacksModel?: boolean }
  /** Output that the user asked to get unchanged, in place of the answer. */
  | { readonly kind: "raw"; readonly output: string }
  /** The tool is slow to start, and its silence until the next event means nothing. */
  | { readonly kind: "starting" }
  /** A sign of life with nothing to show, such as a sub-agent's output. */
  | { readonly kind: "activity" }
  /** Of one model request. `cost` is null when the model has no known price. */
  | { readonly kind: "usage"; readonly tokens: number; readonly cost: number | null }
  /** The provider has failed, and the tool will ask again. */
  | { readonly kind: "retry"; readonly message: string; readonly delayMs: number }
  /** A model request was held back, because the allowance is spent or because it cannot be priced. */
  | { readonly kind: "capped" }
  | { readonly kind: "unpriced"; readonly model: string }
  | { readonly kind: "exit"; readonly code: number };
