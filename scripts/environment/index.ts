import { PatchlabError } from "../../src/support/errors.ts";
import { log } from "../../src/support/log.ts";
import { type Environment, startAttached } from "../../src/support/process.ts";
import { build } from "../build.ts";
import { connectEngine } from "./engine.ts";
import { makeBaseImages } from "./images.ts";
import { downloadOpenCode } from "./opencode.ts";
import { requirePrograms } from "./packages.ts";

/** Sets up the binary, both OpenCodes, an engine and its images, then runs a command among them. */
export async function runInEnvironment(argv: readonly string[], env: Environment = {}): Promise<number> {
  try {
    await requirePrograms({
      tmux: "tmux",
      rg: "ripgrep",
      "git-lfs": "git-lfs",
      curl: "curl",
      zsh: "zsh",
      fish: "fish",
    });
    await Promise.all([build(), downloadOpenCode(1), downloadOpenCode(2)]);
    await using engine = await connectEngine();
    await makeBaseImages(engine);
    // Ctrl-C is for the command; we stay to stop the engine.
    process.on("SIGINT", () => {});
    return await startAttached([...engine.enter, ...argv], { env: { ...engine.env, ...env } }).exited;
  } catch (error) {
    if (!(error instanceof PatchlabError)) throw error;
    log.error([error.message, ...error.hints].join("\n"));
    return error.exitCode;
  }
}
