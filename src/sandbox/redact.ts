import { Events } from "../support/events.ts";
import { redactCredentials } from "../support/fingerprints.ts";
import { stripControlCodes } from "../support/text.ts";
import type { Sandbox } from "./state/sandbox.ts";

/** The text without any credential that the sandbox was ever given. */
export function redact({ record }: Sandbox, text: string): string {
  return redactCredentials(text, record.fingerprints);
}

/** Control codes go first, as one in the middle of a credential would hide it. */
export function printable(sandbox: Sandbox, text: string): string {
  return redact(sandbox, stripControlCodes(text));
}

/** A run's events often end up in a CI log. */
export function redacting(events: Events, sandbox: Sandbox): Events {
  return new Events((event) => {
    const clean = event.kind === "output" ? redact : printable;
    events.emit({ ...event, message: clean(sandbox, event.message) });
  }, events.backlog);
}
