// A plugin, a tool or an MCP server's script is of no use without what it imports.
import { existsSync, realpathSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, extname, join, parse, relative } from "node:path";
import * as v from "valibot";
import type { HostFiles } from "./host-files.ts";
import { importsOf, isPackageName, JAVASCRIPT, replaceImport } from "./imports.ts";

const OTHER_SCRIPT = /\.(py|sh|rb)$/;
const IMPORT_LINE = /^[ \t]*(?:import|from|require|require_relative|source|\.)[ \t(].*/gm;

const Names = v.optional(v.record(v.string(), v.unknown()), {});
const Package = v.pipe(v.string(), v.parseJson(), v.object({ dependencies: Names, optionalDependencies: Names }));

export class Importer {
  private readonly seen = new Set<string>();

  constructor(private readonly host: HostFiles) {}

  /** Stages what a staged script imports, and so on. A folder stands for its entry point. */
  async follow(hostPath: string, staged: string = this.host.stagedPath(hostPath)): Promise<void> {
    if (this.seen.has(staged) || !existsSync(hostPath)) return;
    this.seen.add(staged);
    // Imports start where a link leads.
    const real = realpathSync(hostPath);
    if (statSync(real).isDirectory()) {
      const entry = resolveFile(`${real}/`, real);
      if (entry) await this.follow(entry, join(staged, relative(real, entry)));
    } else if (JAVASCRIPT.test(staged)) {
      await this.followModule(real, staged);
    } else if (OTHER_SCRIPT.test(staged)) {
      await this.followScript(real, staged);
    }
  }

  private async followModule(real: string, staged: string): Promise<void> {
    const { files } = this.host;
    // It says whether the file is an ES module.
    const manifest = foldersUpFrom(dirname(real))
      .map((folder) => join(folder, "package.json"))
      .find((path) => existsSync(path));
    if (manifest && staged === this.host.stagedPath(real) && this.host.isElsewhere(real))
      await this.host.bring(manifest);

    for (const specifier of importsOf(staged, files.text(staged) ?? "")) {
      if (isPackageName(specifier)) {
        await this.bringPackage(/^(@[^/]*\/)?[^/]*/.exec(specifier)?.[0] ?? "", dirname(real), dirname(staged));
        continue;
      }
      const target = /^[./]/.test(specifier) && resolveFile(specifier, dirname(real));
      if (!target) continue;
      const expected = specifier.startsWith(".") && join(dirname(staged), relative(dirname(real), target));
      const place = expected && files.has(expected) ? expected : this.host.stagedPath(target);
      if (!files.has(place) && !(await this.host.bringUnlessSecret(target))) continue;
      if (place !== expected) this.redirect(staged, specifier, this.host.containerPath(target));
      await this.follow(target, place);
    }
  }

  private redirect(staged: string, specifier: string, path: string): void {
    const { files } = this.host;
    const content = replaceImport(files.text(staged) ?? "", specifier, path);
    files.set(staged, { ...files.get(staged), content });
  }

  /** A package that the host has not installed is left for the tool to install. */
  private async bringPackage(name: string, hostFolder: string, stagedFolder: string): Promise<void> {
    const { files } = this.host;
    const placesFrom = (start: string): string[] =>
      foldersUpFrom(start).map((folder) => join(folder, "node_modules", name));
    const source = placesFrom(hostFolder).find((folder) => existsSync(join(folder, "package.json")));
    if (!source) return;
    const visible = placesFrom(stagedFolder);
    const natural = this.host.stagedPath(source);
    const present = visible.find((folder) => files.has(join(folder, "package.json")));
    // Links, as pnpm makes them, arrive as copies, so their own packages must go inside them.
    const place = present ?? (visible.includes(natural) ? natural : join(stagedFolder, "node_modules", name));
    if (this.seen.has(place)) return;
    this.seen.add(place);
    if (!present) await this.host.bringFolder(source, place);

    const parsed = v.safeParse(Package, files.text(join(place, "package.json")));
    const needed = parsed.success ? { ...parsed.output.dependencies, ...parsed.output.optionalDependencies } : {};
    for (const other of Object.keys(needed)) await this.bringPackage(other, realpathSync(source), place);
  }

  /** Python, Ruby and shell: the neighbours in the same language that a line of imports names. */
  private async followScript(real: string, staged: string): Promise<void> {
    const lines = (this.host.files.text(staged) ?? "").match(IMPORT_LINE) ?? [];
    const words = new Set(lines.flatMap((line) => line.match(/[\w-]+/g) ?? []));
    const folder = dirname(real);
    for (const name of (await readdir(folder)).filter((entry) => words.has(parse(entry).name))) {
      const isFolder = statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory();
      const inside = isFolder ? [...new Bun.Glob("**").scanSync(join(folder, name))] : [""];
      for (const path of inside.map((child) => join(name, child)).filter((one) => extname(one) === extname(staged))) {
        const [source, place] = [join(folder, path), join(dirname(staged), path)];
        if (!this.host.files.has(place)) await this.host.files.addFromHost(source, place);
        await this.follow(source, place);
      }
    }
  }
}

function foldersUpFrom(folder: string): string[] {
  const own = basename(folder) === "node_modules" ? [] : [folder];
  return dirname(folder) === folder ? own : [...own, ...foldersUpFrom(dirname(folder))];
}

function resolveFile(specifier: string, folder: string): string | undefined {
  try {
    return Bun.resolveSync(specifier, folder);
  } catch {
    return undefined;
  }
}
