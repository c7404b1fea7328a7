// Writes dist/release: a compressed binary for each platform, install.sh and SHA256SUMS.

import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { version } from "../package.json";
import { command } from "../src/cli/command.ts";
import { dispatch } from "../src/cli/dispatch.ts";
import { terminalEvents } from "../src/cli/output/events.ts";
import { log, print } from "../src/cli/output/log.ts";
import { UsageError } from "../src/support/errors.ts";
import { build, PROJECT } from "./build.ts";
import { CACHE } from "./environment/cache.ts";
import { downloadPrograms } from "./environment/download.ts";
import { reportingErrors } from "./environment/report.ts";
import { ensureSigned } from "./release/sign.ts";

export const PLATFORMS = [
  "linux-x64",
  "linux-arm64",
  "linux-x64-musl",
  "linux-arm64-musl",
  "darwin-x64",
  "darwin-arm64",
] as const;

export interface Release {
  readonly folder: string;
  readonly platforms: readonly string[];
  /** Where the files will be published. `{version}` in it stands for the version. */
  readonly url?: string;
}

export async function release({ folder, platforms, url = "" }: Release): Promise<void> {
  const installer = await renderInstaller(url);
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  const sums: string[] = [];
  const publish = async (name: string, content: string | Uint8Array): Promise<void> => {
    await Bun.write(join(folder, name), content);
    sums.push(`${Bun.CryptoHasher.hash("sha256", content, "hex")}  ${name}\n`);
  };
  for (const platform of platforms) await publish(`patchlab-${platform}.gz`, await compile(platform, folder));
  await publish("install.sh", installer);
  await Bun.write(join(folder, "SHA256SUMS"), sums.join(""));
}

export function hostPlatform(): string {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  const isMusl = process.platform === "linux" && !header.glibcVersionRuntime;
  return `${process.platform}-${process.arch}${isMusl ? "-musl" : ""}`;
}

export async function renderInstaller(url: string): Promise<string> {
  if (url !== "" && !/^https?:\/\/[^\s']+$/.test(url)) {
    throw new UsageError(`--url takes an http or https address with no space or ', but got "${url}"`);
  }
  return (await Bun.file(join(import.meta.dir, "install.sh")).text())
    .replace("released_url=''", () => `released_url='${url}'`)
    .replace("released_version=''", `released_version='${version}'`);
}

async function compile(platform: string, scratchFolder: string): Promise<Uint8Array> {
  const crossFlags = platform === hostPlatform() ? [] : await prepareCrossBuild(platform);
  return terminalEvents.step(`Building ${platform}`, async () => {
    const path = join(scratchFolder, "patchlab");
    await build(path, crossFlags);
    if (platform.startsWith("darwin")) await ensureSigned(path);
    const binary = await Bun.file(path).bytes();
    await rm(path);
    return Bun.gzipSync(binary, { library: "libdeflate" });
  });
}

/** Bun would download the other platform's runtime itself, but ignores the registry settings when it does. */
async function prepareCrossBuild(platform: string): Promise<string[]> {
  const folder = join(CACHE, `bun-${Bun.version}-${platform}`);
  await downloadPrograms(`@oven/bun-${platform.replace("arm64", "aarch64")}`, Bun.version, folder);
  return [`--target=bun-${platform}`, `--compile-executable-path=${join(folder, "bun")}`];
}

const releaseCommand = command({
  description: "Write the release files to dist/release",
  examples: ["npm run release -- --url 'https://example.com/patchlab/v{version}'", "npm run release -- --host-only"],
  args: {
    url: { type: "string", description: "Where the files will be published; {version} stands for the version" },
    "host-only": { type: "boolean", description: "Build only this machine's binary" },
  },
  async run({ url, "host-only": hostOnly }) {
    await release({ folder: join(PROJECT, "dist/release"), platforms: hostOnly ? [hostPlatform()] : PLATFORMS, url });
    if (!url) log.info("No --url was given, so install.sh will need PATCHLAB_RELEASE_URL");
    print(`Wrote patchlab ${version} to dist/release`);
  },
});

if (import.meta.main) {
  process.exitCode = await reportingErrors(() => dispatch(["npm run release --"], releaseCommand, Bun.argv.slice(2)));
}
