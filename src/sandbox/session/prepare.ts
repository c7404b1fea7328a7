// All of a session that is decided on the host, before anything enters the container.

import { posix } from "node:path";
import { PatchlabError, UsageError } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";
import { FILE_LIMITS } from "../../support/read-file.ts";
import { formatBytes, nameList } from "../../support/text.ts";
import type { ToolSession } from "../../tools/session.ts";
import type { Conversation, Launch, Project, Tool } from "../../tools/tool.ts";
import { readFiles } from "../../workspace/git/objects.ts";
import { prepareCap } from "../meter/caps.ts";
import { borrowLogin } from "../network/borrow-login.ts";
import { approvePorts, requireModelServer } from "../network/host-ports.ts";
import type { NetworkRecord } from "../state/record.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { agentNote } from "./notes.ts";
import { withVariables } from "./variables.ts";

export interface PreparedSession {
  readonly tool: Tool;
  readonly session: ToolSession;
  readonly launch: Launch;
  /** For the record, which gets it once the container is isolated to match. */
  readonly network: NetworkRecord;
}

interface SessionChoices {
  readonly launch: Launch;
  readonly network: NetworkRecord;
  readonly conversation?: Conversation;
}

/** Also settles which host ports the session gets, and whether its model is up. */
export async function prepareSession(sandbox: Sandbox, tool: Tool, choices: SessionChoices): Promise<PreparedSession> {
  const prepared = await prepareTool(sandbox, tool, choices);
  await prepareCap(sandbox, tool, choices.launch, prepared.session.needs);
  const { hostPorts } = prepared.session.needs;
  const approvedPorts = await approvePorts(hostPorts, choices.network, sandbox.app);
  if (choices.launch.mode !== "none") await requireModelServer(hostPorts);
  return { ...prepared, network: { ...choices.network, approvedPorts } };
}

/** Asks no question, so it opens only the ports that are approved already. */
export async function prepareTool(sandbox: Sandbox, tool: Tool, choices: SessionChoices): Promise<PreparedSession> {
  const { launch, network, conversation } = choices;
  requireCapabilities(tool, launch);
  const session = await tool.prepare({
    launch,
    keys: network.keys,
    conversation,
    stagingFolder: sandbox.store.staging(tool.name),
    project: projectOf(sandbox, launch),
    isContainerNew: !sandbox.record.isContainerFilled,
    borrowLogin: (login) => borrowLogin(sandbox, login),
    note: () => agentNote(sandbox.record),
  });
  if (session.leftOut.length > 0) {
    const names = nameList(session.leftOut, Number.POSITIVE_INFINITY);
    sandbox.events.warn(
      `Left out, because the proxy cannot add them for the sandbox: ${names} (--keys copy brings them in)`,
    );
  }
  return { tool, session: withVariables(session, sandbox.record.variables, sandbox.events), launch, network };
}

function requireCapabilities({ name, capabilities }: Tool, launch: Launch): void {
  if ((launch.model || launch.agent) && !capabilities.choosesModel)
    throw new UsageError(
      `The tool ${name} takes no model or profile from patchlab`,
      "Give it its own flag with --passthrough",
    );
  if ((launch.mode === "prompt" || launch.passthrough.length > 0) && !capabilities.takesPrompt)
    throw new UsageError(
      `The tool ${name} takes neither -p nor --passthrough`,
      "Add prompt_launch_command to its manifest",
    );
}

/** The repository that the agent starts in. Above several, it starts in none, and finds no files. */
function projectOf({ label, record, store, events, repositories: [first] }: Sandbox, launch: Launch): Project {
  const { workingFolder } = record.plan;
  const repairAdvice =
    record.isContainerFilled || record.sessions.length > 0
      ? `It is the sandbox's copy of the file. Correct it there with: patchlab shell ${label}`
      : "Correct the file and try again";
  if (!first || !isInside(first.record.containerPath, workingFolder)) {
    const readNothing = async (): Promise<Map<string, string>> => new Map();
    return { hostRoot: store.folder, containerRoot: workingFolder, folder: "", repairAdvice, readFiles: readNothing };
  }
  const { root, containerPath, work } = first.record;
  let room: number = FILE_LIMITS.other;
  const admits = (path: string, bytes: number): boolean => {
    const limit = Math.min(FILE_LIMITS.toolConfig, room);
    if (bytes <= limit) {
      room -= bytes;
      return true;
    }
    const problem = `${path} is larger than ${formatBytes(limit)}`;
    // Without an agent to start, the user may be on the way in to repair it.
    if (launch.mode !== "none") throw new PatchlabError(problem, { hints: [repairAdvice] });
    events.warn(problem, repairAdvice);
    return false;
  };
  return {
    hostRoot: root,
    containerRoot: containerPath,
    folder: posix.relative(containerPath, workingFolder),
    repairAdvice,
    readFiles: (paths, pattern) => readFiles(first.repository.git, work.innerTip, paths, pattern, admits),
  };
}
