// The instructions that copy toolchains from their own images onto a base.

import { join } from "node:path";
import type { ImagePart } from "../../images.ts";
import packLibrariesScript from "../scripts/pack-libraries.sh" with { type: "text" };
import type { Builder } from "./builder.ts";
import { type Dockerfile, quote, runInstruction } from "./dockerfile.ts";
import { ensurePulled } from "./pull.ts";

export interface StagedParts extends Dockerfile {
  readonly systemPackages: readonly string[];
}

const LIBRARIES = "/opt/patchlab/libraries";
/** The name sorts last, so that a library which the base has is preferred. */
const REGISTER_LIBRARIES = `echo ${LIBRARIES} >/etc/ld.so.conf.d/zz-patchlab.conf && ldconfig`;
const LIST_PROGRAMS = 'for program; do if command -v "$program" >/dev/null; then echo "$program"; fi; done';

export async function stageParts(builder: Builder, base: string, wanted: readonly ImagePart[]): Promise<StagedParts> {
  const parts = wanted.some(({ onlyIfMissing }) => onlyIfMissing) ? await missingFrom(builder, base, wanted) : wanted;
  const instructions: string[] = [];
  const files: Record<string, string> = {};
  for (const [index, part] of parts.entries()) {
    await ensurePulled(builder.docker, part.image, builder);
    instructions.push(...copyInstructions(part));
    if (!part.needsLibraries) continue;
    const name = `libraries-${index}.tar`;
    files[name] = join(builder.scratch, name);
    await Bun.write(files[name], await builder.docker.bytes(scriptIn(part.image, packLibrariesScript, part.paths)));
    instructions.push(`ADD ${name} /opt/patchlab/`, runInstruction(["sh", "-c", REGISTER_LIBRARIES]));
  }
  return { instructions, files, systemPackages: parts.flatMap(({ systemPackages = [] }) => systemPackages) };
}

async function missingFrom(builder: Builder, base: string, parts: readonly ImagePart[]): Promise<ImagePart[]> {
  const programs = ["apt-get", ...parts.map(({ program }) => program)];
  const present = await builder.docker.lines(scriptIn(base, LIST_PROGRAMS, programs));
  const missing = parts.filter(({ program, onlyIfMissing }) => !onlyIfMissing || !present.includes(program));
  if (missing.length === 0 || present.includes("apt-get")) return missing;
  const names = missing.map(({ program }) => program).join(", ");
  builder.events.warn(`${base} lacks ${names}, which patchlab can add only to Debian or Ubuntu`);
  return [];
}

function copyInstructions(part: ImagePart): string[] {
  const { image, paths, writableFolders = [], programFolders = [], environment = {} } = part;
  return [
    ...paths.map((path) => `COPY --from=${image} ${path} ${path}`),
    ...(writableFolders.length > 0 ? [runInstruction(["chmod", "1777", ...writableFolders])] : []),
    ...programFolders.map((folder) => `ENV PATH=${quote(folder)}:$PATH`),
    ...Object.entries(environment).map(([name, value]) => `ENV ${name}=${quote(value)}`),
  ];
}

function scriptIn(image: string, script: string, args: readonly string[]): string[] {
  return ["run", "--rm", "--network=none", "--entrypoint=sh", image, "-c", script, "sh", ...args];
}
