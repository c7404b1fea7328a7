/** A reply that hands work to a subagent, with the tool that this version of OpenCode has for it. */
export function delegate({ toolNames }, agent) {
  const input = { description: "Apply", prompt: "Do the tasks" };
  return toolNames.includes("task")
    ? { tool: "task", input: { ...input, subagent_type: agent } }
    : { tool: "subagent", input: { ...input, agent } };
}

export function systemPrompt({ messages }) {
  return messages.flatMap(({ role, text }) => (role === "system" ? [text] : [])).join();
}
