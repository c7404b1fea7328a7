import { join } from "node:path";
import { runInEnvironment } from "./environment/index.ts";

process.exitCode = await runInEnvironment([process.execPath, join(import.meta.dir, "demo/tour.ts")]);
