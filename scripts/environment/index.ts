import { type Environment, startAttached } from "../../src/support/process.ts";
import { build } from "../build.ts";
import { connectEngine } from "./engine.ts";
import { makeBaseImages } from "./images.ts";
import { fillNpmCache } from "./npm-cache.ts";
import { downloadOpenCode } from "./opencode.ts";
import { requirePrograms } from "./packages.ts";
import { reportingErrors } from "./report.ts";

/** Sets up the binary, both OpenCodes, an engine and its images, then runs a command among them. */
export function runInEnvironment(argv: readonly string[], env: Environment = {}): Promise<number> {
  return reportingErrors(async () => {
    await requirePrograms({
      tmux: "tmux",
      rg: "ripgrep",
      "git-lfs": "git-lfs",
      curl: "curl",
      jq: "jq",
      zsh: "zsh",
      fish: "fish",
    });
    await Promise.all([build(), downloadOpenCode(1), downloadOpenCode(2), fillNpmCache()]);
    await using engine = await connectEngine();
    await makeBaseImages(engine);
    // Ctrl-C is for the command; we stay to stop the engine.
    process.on("SIGINT", () => {});
    return await startAttached([...engine.enter, ...argv], { env: { ...engine.env, ...env } }).exited;
  });
}
