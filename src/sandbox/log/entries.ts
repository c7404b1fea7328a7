// The format of a session's log: one JSON object a line. `logs --json` prints them, so keys are only ever added.

import * as v from "valibot";
import type { Parsed } from "../../support/schemas.ts";

const Spending = { tokens: v.nullable(v.number()), cost: v.nullable(v.number()) };

const Happening = v.variant("kind", [
  v.object({ kind: v.literal("started"), formatVersion: v.literal(1), tool: v.string() }),
  v.object({ kind: v.literal("model"), name: v.string() }),
  v.object({ kind: v.literal("prompt"), text: v.string() }),
  v.object({ kind: v.literal("text"), text: v.string() }),
  v.object({
    kind: v.literal("action"),
    summary: v.string(),
    hasFailed: v.boolean(),
    exitCode: v.optional(v.number()),
    output: v.optional(v.string()),
  }),
  /** What a tool that gives no answer of its own has printed. */
  v.object({ kind: v.literal("output"), text: v.string() }),
  v.object({ kind: v.literal("usage"), ...Spending }),
  v.object({
    kind: v.literal("check"),
    command: v.string(),
    passed: v.boolean(),
    exitCode: v.number(),
    output: v.string(),
  }),
  v.object({ kind: v.literal("message"), level: v.picklist(["info", "warning", "error"]), text: v.string() }),
  v.object({ kind: v.literal("ended"), status: v.string(), exitCode: v.optional(v.number()), ...Spending }),
]);
export type Happening = Parsed<typeof Happening>;

export const LogEntry = v.intersect([v.object({ session: v.number(), time: v.string() }), Happening]);
export type LogEntry = { readonly session: number; readonly time: string } & Happening;
