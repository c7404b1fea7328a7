// One prompt, and what comes of it.
import type { Price } from "./network.ts";

export interface TurnRequest {
  readonly prompt: string;
  /** Container paths of files to attach. */
  readonly files: readonly string[];
  /** These three default to what the session was asked for. */
  readonly conversation?: string;
  readonly agent?: string;
  readonly model?: string;
  /** What the turn may still spend. Not given where the proxy keeps the cap. */
  readonly allowance?: Allowance;
  /** The user's own, by `provider/model` or by the model alone, for a tool that reports what it spends. */
  readonly prices?: Readonly<Record<string, Price>>;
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

export interface Said {
  readonly kind: "text";
  readonly text: string;
}

/** A finished call of one of the agent's tools. */
export interface Action {
  readonly kind: "action";
  readonly summary: string;
  readonly hasFailed: boolean;
  /** These two are of a command, where the tool reports them. */
  readonly exitCode?: number;
  readonly output?: string;
}

/** Of one model request. `cost` is null when the model has no known price, or the tool would only guess. */
export interface Usage {
  readonly kind: "usage";
  readonly tokens: number;
  readonly cost: number | null;
}

/** What a TUI session has said and done, read from the tool's own store. */
export interface Transcript {
  /** What the tool calls its latest conversation. */
  readonly title?: string;
  /** Only what is finished, oldest first, so that a later reading begins with the same entries. */
  readonly entries: readonly ({ readonly kind: "prompt"; readonly text: string } | Said | Action | Usage)[];
}

/** Texts are whole, so that the reader can take credentials out before it shortens them. */
export type TurnEvent =
  | { readonly kind: "conversation"; readonly id: string }
  /** The model that answers, as the tool names it. */
  | { readonly kind: "model"; readonly name: string }
  | Said
  | Action
  | Notice
  | { readonly kind: "error"; readonly message: string; readonly lacksModel?: boolean }
  /** Output that the user asked to get unchanged, in place of the answer. */
  | { readonly kind: "raw"; readonly output: string }
  /** The tool is slow to start, and its silence until the next event means nothing. */
  | { readonly kind: "starting" }
  /** A sign of life with nothing to show, such as a sub-agent's output. */
  | { readonly kind: "activity" }
  | Usage
  /** The provider has failed, and the tool will ask again. */
  | { readonly kind: "retry"; readonly message: string; readonly delayMs?: number }
  /** The provider has answered with an HTTP error. The proxy reports those that it sees, and a tool those that it knows of. */
  | { readonly kind: "rejected"; readonly status: number; readonly retryAfterMs?: number }
  /** A model request was held back, because the allowance is spent or because it cannot be priced. */
  | { readonly kind: "capped" }
  | { readonly kind: "unpriced"; readonly model: string }
  | { readonly kind: "exit"; readonly code: number };
