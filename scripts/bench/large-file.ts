import { join } from "node:path";
import { run } from "../../src/support/process.ts";
import { temporaryFolder } from "../../src/support/temporary.ts";
import { BINARY } from "../build.ts";
import { BenchUser } from "./bench-user.ts";
import { memoryRow, type Row, runForPeak } from "./measure.ts";

const GIBIBYTE = 1024 ** 3;
const KEY = "gsk_made0up0key0123456789abcdef";

/** The file is random, so its pack is as large. With a credential in the sandbox, every byte is searched. */
export async function* largeFile(): AsyncIterable<Row> {
  // A repository of its own, which the file would otherwise stay in.
  await using tree = await temporaryFolder();
  await Bun.write(join(tree.path, "main.c"), "");
  const commit = "git init -q && git add . && git -c user.name=Bench -c user.email=bench@example.com commit -qm Start";
  await run(["sh", "-c", commit], { cwd: tree.path });
  await using user = await BenchUser.in(tree.path);
  await Bun.write(
    join(user.home, ".local/share/opencode/auth.json"),
    JSON.stringify({ groq: { type: "api", key: KEY } }),
  );
  const id = await user.run(...user.createCommand("--no-interactive", "--no-cache"));

  const peakAfter = async (script: string): Promise<number> => {
    await user.run("docker", "exec", `patchlab-${id}`, "sh", "-c", `cd workspace && ${script}`);
    return runForPeak([BINARY, "diff", id, "--stat"], { cwd: user.cwd, env: user.env });
  };
  const collected = await peakAfter(`head -c ${GIBIBYTE} /dev/urandom >large`);
  yield memoryRow("Memory of collecting a 1 GiB file, with a credential", collected, 200);

  const redacted = await peakAfter(`rm large && { head -c ${GIBIBYTE} /dev/zero; echo ${KEY}; } >large.env`);
  const record = await Bun.file(join(user.home, ".patchlab", id, "sandbox.json")).json();
  if (record.repositories[0].work.redacted.length === 0) throw new Error("The credential was not found");
  yield memoryRow("Memory of taking the credential out of a 1 GiB file", redacted, 200);
}
