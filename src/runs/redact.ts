import type { Sandbox } from "../sandbox/state/sandbox.ts";
import { PatchlabError } from "../support/errors.ts";
import { findCredentials } from "../support/fingerprints.ts";
import { nameList, stripControlCodes } from "../support/text.ts";
import { quarantineRef } from "../workspace/branches.ts";
import type { Narrator } from "./request.ts";

export function requireNoLeak({ id, record }: Sandbox): void {
  const places = record.repositories.flatMap(({ work }) => work.leakedInto);
  if (places.length === 0) return;
  throw new PatchlabError(`One of your credentials is in the agent's work: ${nameList(places)}`, {
    hints: [
      `Those commits are kept off the branch, on ${quarantineRef(id)}. Do not push that ref.`,
      `Take the credential out of the files and of any commit inside: patchlab shell ${id}`,
    ],
  });
}

/** The text without any credential that the sandbox was ever given. */
export function redact({ record }: Sandbox, text: string): string {
  return findCredentials(Buffer.from(text), record.fingerprints)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, credential) => rest.replaceAll(credential, "[credential]"), text);
}

/** Control codes go first, as one in the middle of a credential would hide it. */
export function printable(sandbox: Sandbox, text: string): string {
  return redact(sandbox, stripControlCodes(text));
}

/** What a narrator prints often ends up in a CI log. */
export function discreet(narrator: Narrator, sandbox: Sandbox): Narrator {
  const through = (channel: keyof Narrator) => (text: string) => narrator[channel](printable(sandbox, text));
  return {
    info: through("info"),
    warn: through("warn"),
    error: through("error"),
    raw: (output) => narrator.raw(redact(sandbox, output)),
  };
}
