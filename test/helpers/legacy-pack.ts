const subagent = (name: string, type: string, tools: string[]) =>
  `---\nname: ${name}\ndescription: Does one job\nmode: subagent\ntype: ${type}\ntools:\n${tools.map((tool) => `  ${tool}: true\n`).join("")}---\nYou are ${name}.\n`;

/** A pack laid out with `subagents/`, `type:` and `config.json`, which OpenCode does not load. */
export const LEGACY_PACK = {
  ".opencode/opencode.json": '{\n  "$schema": "https://opencode.ai/config.json"\n}\n',
  ".opencode/config.json": '{ "agent": "old-expert" }\n',
  ".opencode/agent/old-expert.md":
    '---\nname: old-expert\ndescription: Leads\nmode: primary\n---\nYou are old-expert. Call skill(name="old-skill"), then task(subagent_type="old-coder").\n',
  ".opencode/subagents/old-coder.md": subagent("old-coder", "general", ["read", "write", "edit", "bash"]),
  ".opencode/subagents/old-scout.md": subagent("old-scout", "explore", ["read", "glob", "grep"]),
  ".opencode/skills/old-skill/SKILL.md":
    "---\nname: old-skill\ndescription: Knows things\nauto_load:\n  enabled: true\n---\nThings.\n",
  ".opencode/context/python/standards.md": "# Standards\n",
  ".opencode/config/agent-metadata.json": {
    schema_version: "1.0.0",
    agents: { "old-expert": { dependencies: ["subagent:old-coder", "skill:old-skill", "context:python-standards"] } },
    subagents: { "old-coder": { id: "old-coder" }, "old-scout": { id: "old-scout" } },
    skills: { "old-skill": { triggers: ["old"] } },
  },
};
