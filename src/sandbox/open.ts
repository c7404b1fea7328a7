import type { App } from "./app.ts";
import { createSandbox } from "./create.ts";
import { findSandbox } from "./find.ts";
import { resumeSandbox } from "./resume.ts";
import type { ReadySandbox, SessionRequest } from "./session/request.ts";
import type { SandboxSpec } from "./spec/spec.ts";

/** Where a session is to run, as plain data. */
export type SandboxTarget =
  { readonly kind: "new"; readonly spec: SandboxSpec } | { readonly kind: "existing"; readonly id: string };

export async function openSandbox(
  app: App,
  target: SandboxTarget,
  request: SessionRequest,
  signal: AbortSignal,
): Promise<ReadySandbox> {
  if (target.kind === "new") return createSandbox(app, target.spec, request, signal);
  return resumeSandbox(await findSandbox(app, target.id), request, signal);
}
