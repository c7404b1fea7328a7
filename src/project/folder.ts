// A folder of a repository, whose files are not trusted. One that cannot be read is noted, and counts as empty.

import { realpathSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { type ParseError, parse as parseJsonc } from "jsonc-parser";
import * as v from "valibot";
import { parse as parseYaml } from "yaml";
import { hasErrorCode } from "../support/errors.ts";
import { isInside } from "../support/files.ts";
import { readWhole } from "../support/read-file.ts";
import { entriesOf } from "./scan.ts";

export interface ProjectTree {
  readonly root: string;
  /** Paths from the root, of the files that the sandbox gets. It need only cover the folders that are looked at. */
  readonly copied: ReadonlySet<string>;
  /** What was seen and not used, one line each. */
  readonly ignored: Set<string>;
}

const PARSERS = {
  JSON(text: string): unknown {
    const errors: ParseError[] = [];
    const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors.length > 0) throw new SyntaxError();
    return value;
  },
  TOML: (text: string): unknown => Bun.TOML.parse(text),
  XML: (text: string): unknown => Bun.XML.parse(text.trimStart()),
  YAML: (text: string): unknown => parseYaml(text, { merge: true, logLevel: "error" }),
};

export class Folder {
  /** `path` is from the root, and empty for the root itself. */
  constructor(
    readonly tree: ProjectTree,
    readonly path: string,
  ) {}

  /** This folder, and then those above it. */
  get lineage(): Folder[] {
    if (this.path === "") return [this];
    return [this, ...new Folder(this.tree, this.path.replace(/\/?[^/]*$/, "")).lineage];
  }

  pathOf(name: string): string {
    return posix.join(this.path, name);
  }

  /** Whether the sandbox gets this file. */
  has(name: string): boolean {
    return this.tree.copied.has(this.pathOf(name));
  }

  /** Their names, in order. */
  subfolders(name = ""): string[] {
    const entries = entriesOf(join(this.tree.root, this.pathOf(name)));
    return entries.flatMap((entry) => (entry.isDirectory() ? entry.name : [])).sort();
  }

  /** Also of a file that git ignores, as a pin may be. Nothing when there is none. */
  text(name: string): string | undefined {
    try {
      const path = realpathSync(join(this.tree.root, this.pathOf(name)));
      if (!isInside(realpathSync(this.tree.root), path)) return this.ignore(name, "it lies outside the repository");
      return statSync(path).isFile() ? new TextDecoder().decode(readWhole(path)) : undefined;
    } catch (error) {
      return hasErrorCode(error, "ENOENT", "ENOTDIR") ? undefined : this.ignore(name, "it cannot be read");
    }
  }

  /** The lines that say something, without their `#` comments. */
  lines(name: string): string[] {
    const lines = (this.text(name) ?? "").split(/[\r\n]+/);
    return lines.map((line) => line.replace(/#.*/s, "").trim()).filter(Boolean);
  }

  parse<T>(name: string, format: keyof typeof PARSERS, schema: v.GenericSchema<unknown, T>): T | undefined {
    const text = this.text(name);
    if (!text?.trim()) return undefined;
    let value: unknown;
    try {
      value = PARSERS[format](text);
    } catch {
      return this.ignore(name, `it is not valid ${format}`);
    }
    const result = v.safeParse(schema, value ?? {});
    if (result.success) return result.output;
    return this.ignore(name, `${v.getDotPath(result.issues[0]) ?? "its content"} has an unexpected form`);
  }

  ignore(name: string, why: string): undefined {
    this.tree.ignored.add(`${this.pathOf(name)}: ${why}`.replace(/\p{Cc}/gu, "?"));
  }
}
