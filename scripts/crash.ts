// `npm run crash -- N [SEED] [SCENARIO]`: stops patchlab's commands N times, and checks that nothing is lost.
import { startAttached, tryRun } from "../src/support/process.ts";
import { buildLocal } from "./build.ts";
import { noteNotRun } from "./environment/not-run.ts";

const [count = "100", seed = "1", ...scenario] = process.argv.slice(2);
if (!process.env.CRASH_BINARY_IS_BUILT) await buildLocal();
const harness = [process.execPath, "test/crash/main.ts", count, seed, ...scenario];
// A full disk is a small one of the harness's own, which takes a mount namespace.
const NAMESPACE = ["unshare", "--map-root-user", "--mount"];
const hasNamespace = Bun.which("unshare") !== null && (await tryRun([...NAMESPACE, "true"])).exitCode === 0;
if (!hasNamespace) noteNotRun("crashes on a full disk", "this machine allows no mount namespace");
const env = { CRASH_MAY_MOUNT: hasNamespace ? "1" : undefined };
process.exitCode = await startAttached([...(hasNamespace ? NAMESPACE : []), ...harness], { env }).exited;
