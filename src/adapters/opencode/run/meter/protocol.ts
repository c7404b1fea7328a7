// What the host and the meter plugin agree on.
import type { TurnEvent, TurnRequest } from "../../../../tools/turn.ts";

/** The path of the named pipe that the plugin writes its readings to. */
export const PIPE_VARIABLE = "PATCHLAB_METER";
/** The `Terms`, as JSON. */
export const TERMS_VARIABLE = "PATCHLAB_TERMS";
/** Comes before each reading's JSON, which shares stderr with OpenCode's messages. */
export const READING_MARK = "patchlab-meter ";

export type Terms = Pick<TurnRequest, "allowance" | "prices">;

export type Reading =
  | Extract<TurnEvent, { kind: "starting" | "activity" | "usage" | "retry" | "rejected" | "capped" | "unpriced" }>
  /** Of the turn's first request. */
  | { readonly kind: "model"; readonly model: string };
