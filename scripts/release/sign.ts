import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { PatchlabError } from "../../src/support/errors.ts";
import { run } from "../../src/support/process.ts";
import { type CondaOrder, installFromConda } from "../environment/conda.ts";
import { signatureFault } from "./signature.ts";

const ALLOCATE = "x86_64-apple-darwin13.4.0-codesign_allocate";
/** sigtool's `codesign`, and Apple's program that makes room for the signature, both built for Linux. */
const SIGNER: CondaOrder = {
  name: "cctools-1030.6.3",
  packages: ["cctools_impl_osx-64=1030.6.3", "sigtool-codesign"],
  programs: ["sigtool-codesign", ALLOCATE],
};

/** Gives a macOS program an ad-hoc signature, unless its own is sound. For x64, Bun leaves its runtime's old one. */
export async function ensureSigned(path: string): Promise<void> {
  if (!signatureFault(await readFile(path))) return;
  const args = ["--force", "--sign", "-", "--identifier", "patchlab", path];
  if (process.platform === "darwin") {
    await run(["codesign", ...args]);
  } else {
    const folder = await installFromConda(SIGNER);
    await run([join(folder, "sigtool-codesign"), ...args], { env: { CODESIGN_ALLOCATE: join(folder, ALLOCATE) } });
  }
  const fault = signatureFault(await readFile(path));
  if (fault) throw new PatchlabError(`macOS would refuse ${path}: ${fault}`);
}
