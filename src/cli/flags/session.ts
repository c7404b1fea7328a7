// The flags that `create` and `resume` share.

import { resolveProfile } from "../../profiles/profiles.ts";
import type { Candidate, Rules } from "../../runs/request.ts";
import type { SessionRequest } from "../../sandbox/session/request.ts";
import { UsageError } from "../../support/errors.ts";
import type { ToolRegistry } from "../../tools/registry.ts";
import type { Launch } from "../../tools/tool.ts";
import type { Arguments } from "../command.ts";
import { inGroup } from "../command.ts";
import { readCandidates } from "./candidates.ts";
import { NETWORK_FLAGS, readNetworkFlags } from "./network.ts";
import { RUN_FLAGS, RUN_GROUP, readRunFlags } from "./run.ts";
import { readTaskFlags, TASK_FLAGS, type Task } from "./task.ts";

export const SESSION_FLAGS = {
  ...TASK_FLAGS,
  ...inGroup("Task", {
    model: {
      type: "string",
      alias: "m",
      valueHint: "MODEL",
      description: "As the tool spells it; for OpenCode, provider/model[#variant]",
    },
    profile: { type: "string", valueHint: "NAME", description: "Run on a model profile's agent and model" },
    detach: { type: "boolean", alias: "d", description: "Print the id and return, while the session goes on" },
    interactive: {
      type: "boolean",
      default: true,
      description: "Open the TUI",
      negativeDescription: "Start no agent, and print the sandbox's id",
    },
  }),
  ...RUN_FLAGS,
  escalate: {
    group: RUN_GROUP,
    type: "string",
    valueHint: "A,B,C",
    description: "Profiles, models or TOOL:MODEL to try in turn, until one succeeds",
  },
  ...NETWORK_FLAGS,
} as const;

export interface SessionFlags extends SessionRequest, Task {
  readonly rules: Rules;
  readonly candidates: readonly Candidate[];
}

type SessionArguments = Arguments<typeof SESSION_FLAGS>;

const PROMPT_ONLY = ["verify", "attempts", "escalate", "max-cost", "max-tokens", "idle-timeout", "report"] as const;

export async function readSessionFlags(args: SessionArguments, tools: ToolRegistry): Promise<SessionFlags> {
  const { passthrough } = args;
  const mode = modeOf(args);
  const candidates = await readCandidateFlags(args, tools);
  return {
    launch: { mode, passthrough, agent: candidates[0]?.agent, model: candidates[0]?.model },
    network: readNetworkFlags(args),
    rules: readRunFlags(args),
    candidates,
    ...(await readTaskFlags(args)),
  };
}

export async function readCandidateFlags(
  { escalate, model, profile, passthrough }: Pick<SessionArguments, "escalate" | "model" | "profile" | "passthrough">,
  tools: ToolRegistry,
): Promise<Candidate[]> {
  if (escalate === undefined) {
    const resolved = profile === undefined ? undefined : await resolveProfile(profile);
    return [{ name: model ?? profile, agent: resolved?.agent, model: model ?? resolved?.model }];
  }
  if (model !== undefined || profile !== undefined)
    throw new UsageError("--escalate cannot be combined with --model or --profile", "Put that one first in its list");
  return readCandidates("--escalate", escalate, passthrough, tools);
}

function modeOf(args: SessionArguments): Launch["mode"] {
  if (args.prompt !== undefined) {
    if (!args.interactive)
      throw new UsageError("--prompt cannot be combined with --no-interactive", "A prompt alone opens no TUI");
    return "prompt";
  }
  const unattended = PROMPT_ONLY.find((name) => args[name] !== undefined);
  if (unattended) throw new UsageError(`--${unattended} needs a prompt`, "Add -p");
  if (args["prompt-file"].length > 0)
    throw new UsageError("--prompt-file needs a prompt", "Add -p, or copy the file with --context");
  if (!args.interactive) {
    const given = {
      "--passthrough": args.passthrough[0],
      "--model": args.model,
      "--profile": args.profile,
      "--timeout": args.timeout,
      "--detach": args.detach || undefined,
    };
    const [idle] = Object.entries(given).find(([, value]) => value !== undefined) ?? [];
    if (idle)
      throw new UsageError(
        `${idle} has no effect with --no-interactive, which starts no agent`,
        "Leave that out, or use -p",
      );
    return "none";
  }
  if (args.detach || (process.stdin.isTTY && process.stdout.isTTY)) return "interactive";
  throw new UsageError(
    "The TUI needs a terminal",
    "Run a prompt with -p, or only prepare the sandbox with --no-interactive",
  );
}
