// What the agents of a profile have to know when no user is there.
import { BASE_ORCHESTRATOR, LEGACY_ORCHESTRATOR, profileOfOrchestrator } from "./names.ts";

/**
 * Instructions for the orchestrator and all its phase agents; nothing when `agent` leads no profile.
 * They do not lean on today's prompts, which an earlier release or another tool may have written.
 */
export function unattendedNote(agent: string, baseline: string): string | undefined {
  if (![BASE_ORCHESTRATOR, LEGACY_ORCHESTRATOR].includes(agent) && !profileOfOrchestrator(agent)) return undefined;
  return [
    "# This run is unattended",
    "Nobody is there to answer or to approve, and the run ends when the orchestrator ends its turn.",
    "Orchestrator: the user has asked you to carry on without pausing. Take a change through all its phases, apply, " +
      "verify and archive included, unless the request itself says to stop earlier. Settle each open question with " +
      "the cautious choice, record it in the proposal, and name it in your answer.",
    `Verify phase: the work in this sandbox began at the commit ${baseline}. Unless the change's tasks.md names a ` +
      `later base commit, the change is \`git diff ${baseline}\` and the new files in \`git status --short\`.`,
  ].join("\n\n");
}
