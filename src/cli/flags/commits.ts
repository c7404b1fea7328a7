import type { WorkOptions } from "../../sandbox/apply.ts";
import type { Arguments } from "../command.ts";

/** For the commands that make commits of the agent's work. */
export const COMMIT_FLAGS = {
  signoff: { type: "boolean", alias: "s", description: "Add your Signed-off-by line to each commit" },
  "gpg-sign": { type: "boolean", default: true, negativeDescription: "Sign no commit, even if git is set to" },
  "dry-run": { type: "boolean", description: "Say what would happen, and change nothing" },
} as const;

export function readCommitFlags(args: Arguments<typeof COMMIT_FLAGS>): WorkOptions {
  return { mode: "commits", dryRun: args["dry-run"], signsOff: args.signoff, maySign: args["gpg-sign"] };
}
