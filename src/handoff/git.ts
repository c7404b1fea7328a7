// This folder is bundled into the plugin, so it keeps to Node's API: the host is OpenCode's runtime, not ours.
import { type ExecFileException, execFile } from "node:child_process";
import type { Environment } from "../support/process.ts";

export interface GitPlace {
  readonly cwd: string;
  /** Stops the command when it aborts. */
  readonly deadline: AbortSignal;
  readonly env?: Environment;
}

interface Result {
  readonly error: ExecFileException | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** A pathspec for everything but the turn log's folder. */
export const WITHOUT_TURN_LOG = ["--", ".", ":(exclude,glob)**/.opencode/local-code/**"];

const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;

const SETTINGS = [
  "color.ui=false",
  "core.quotePath=false",
  // These three keep a write to a private index from running hooks, failing or leaving files in `.git`.
  "core.hooksPath=/dev/null",
  "core.safecrlf=false",
  "core.splitIndex=false",
].flatMap((setting) => ["-c", setting]);

const ENVIRONMENT: Environment = {
  // Otherwise `git status` rewrites the user's index.
  GIT_OPTIONAL_LOCKS: "0",
  LC_ALL: "C",
  // Inside a git hook these are set, and would name one repository for every folder.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
};

/** Runs git and returns its output without the final line feed. */
export async function git(place: GitPlace, args: readonly string[], input = ""): Promise<string> {
  let result = await attempt(place, args, input);
  // OpenCode 2 ends a run by signalling every process under it, just when the last turn is being measured.
  if (result.error?.signal === "SIGTERM") result = await attempt(place, args, input);
  if (!result.error) return result.stdout.replace(/\n$/, "");
  if (place.deadline.aborted) throw new Error(`git ${args[0]} timed out`);
  throw new Error(`git ${args[0]} failed: ${reasonOf(result.error, result.stderr)}`);
}

/** Runs a command that was given `-z`, and returns its records. */
export async function gitRecords(place: GitPlace, args: readonly string[]): Promise<string[]> {
  return (await git(place, args)).split("\0").slice(0, -1);
}

function attempt({ cwd, deadline, env }: GitPlace, args: readonly string[], input: string): Promise<Result> {
  const options = {
    cwd,
    signal: deadline,
    maxBuffer: MAX_OUTPUT_BYTES,
    env: { ...process.env, ...ENVIRONMENT, ...env },
  };
  return new Promise((resolve) => {
    const child = execFile("git", [...SETTINGS, ...args], options, (error, stdout, stderr) =>
      resolve({ error, stdout, stderr }),
    );
    // A git that exits without reading is reported by its exit code.
    child.stdin?.on("error", () => {}).end(input);
  });
}

function reasonOf({ code, signal }: ExecFileException, stderr: string): string {
  if (code === "ENOENT") return "git is not on PATH, or the folder is gone";
  return /^fatal: .*/m.exec(stderr)?.[0] ?? (stderr.trim() || `it ended with ${code ?? signal}`);
}
