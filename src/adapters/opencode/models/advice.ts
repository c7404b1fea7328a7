// What a user with no model can paste.
import { join } from "node:path";
import { openCodeFolders } from "../../../opencode/paths.ts";
import { AMPLE_CONTEXT } from "./ollama-context.ts";

export const NO_MODEL = "No model is configured, and none is picked for you";

const OLLAMA_MODEL = "qwen3:8b";

/** `installed` is a model that the user's Ollama has. The configs are in the spelling that both versions read. */
export function modelAdvice(installed?: string): string[] {
  const id = installed ?? OLLAMA_MODEL;
  const start = [`  OLLAMA_CONTEXT_LENGTH=${AMPLE_CONTEXT} ollama serve`, `  ollama pull ${id}`];
  return [
    `Put one of these in ${join(openCodeFolders().config, "opencode.json")}`,
    "",
    installed ? "For the Ollama that runs on this machine:" : "For Ollama on this machine:",
    "  {",
    `    "model": ${JSON.stringify(`ollama/${id}`)},`,
    '    "provider": {',
    '      "ollama": {',
    '        "npm": "@ai-sdk/openai-compatible",',
    '        "options": { "baseURL": "http://localhost:11434/v1" },',
    `        "models": { ${JSON.stringify(id)}: { "tool_call": true } }`,
    "      }",
    "    }",
    "  }",
    ...(installed ? [] : ["and run, each in a terminal of its own:", ...start]),
    "",
    "For an API key:",
    '  { "model": "anthropic/claude-sonnet-4-5" }',
    "and run:",
    "  export ANTHROPIC_API_KEY=your-key",
    "",
    "Or log in to any provider with: opencode auth login",
  ];
}
