// One prompt, and what comes of it.

export interface TurnRequest {
  readonly prompt: string;
  /** Container paths of files to attach. */
  readonly files: readonly string[];
  /** These three default to what the session was asked for. */
  readonly conversation?: string;
  readonly agent?: string;
  readonly model?: string;
}

export type TurnEvent =
  | { readonly kind: "conversation"; readonly id: string }
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "action"; readonly summary: string }
  | { readonly kind: "notice"; readonly message: string }
  | { readonly kind: "error"; readonly message: string }
  /** Output that the user asked to get unchanged, in place of the answer. */
  | { readonly kind: "raw"; readonly output: string }
  | { readonly kind: "exit"; readonly code: number };
