import { expect, test } from "bun:test";
import { delegate, systemPrompt } from "../helpers/delegation.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { MAJORS, writeFiles } from "../helpers/user.ts";

const CHOICE = { question: "Go on?", header: "Approval", options: [{ label: "Yes", description: "Apply it" }] };
const QUESTION = { tool: "question", input: { questions: [CHOICE] } };

/** Each agent does what its instructions tell it, though the orchestrator first tries to ask. */
function followInstructions(request) {
  const [told, { toolResults }] = [systemPrompt(request), request];
  if (told.includes("You lead")) {
    if (!told.includes("Nobody is there to answer")) return { text: "May I go on?" };
    const steps = [QUESTION, delegate(request, "sdd-apply-cheap"), delegate(request, "sdd-verify-cheap")];
    return steps[toolResults.length] ?? { text: toolResults.at(-1) };
  }
  if (toolResults.length > 0) return { text: toolResults.join() };
  if (told.includes("# Apply")) return { shell: "echo LIMITED > limit.txt && git add . && git commit -qm Limit" };
  return { shell: /`(git diff refs\S+)`/.exec(told)?.[1] ?? "git diff" };
}

test.each(MAJORS)("OpenCode %d takes an older profile through verify when nobody is there", async (major) => {
  await using user = await SandboxUser.start(major, followInstructions);
  await user.must(["patchlab", "sync", "--profile=cheap:scripted/other"]);
  // Prompts that know nothing of sandboxes or base commits.
  const config = JSON.parse(user.read(`${user.openCodeConfig}/opencode.json`));
  config.agent["sdd-orchestrator-cheap"].prompt = "You lead. Pause for the user's approval after the proposal.";
  writeFiles(user.openCodeConfig, {
    "opencode.json": config,
    "prompts/sdd/sdd-verify.md": "# Verify\n\nRead the code that changed.",
    "AGENTS.md": "MY OWN RULES",
  });

  const { exitCode, stdout } = await user.create("--profile=cheap", "-p", "Add a limit");
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining("+LIMITED")]);
  const [first] = user.model.requests;
  expect(systemPrompt(first)).toMatch(/MY OWN RULES.*carry on without pausing/s);

  await user.must(["patchlab", "resume", "--no-interactive"]);
  const instructions = await user.must(["patchlab", "exec", "--", "sh", "-c", "cat ~/.config/opencode/AGENTS.md"]);
  expect(instructions.trim()).toBe("MY OWN RULES");
});
