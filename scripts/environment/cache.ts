import { homedir } from "node:os";
import { join } from "node:path";

/** Downloads and the private engine's data, shared by every checkout on this machine. */
export const CACHE = process.env.PATCHLAB_TEST_CACHE || join(homedir(), ".cache/patchlab-test");
