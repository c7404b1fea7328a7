// Reads the catalogue of providers that is built into an OpenCode executable.
import { join } from "node:path";
import * as v from "valibot";
import { type Major, openCodeFolder } from "../environment/opencode.ts";

export interface Listing {
  readonly variables: readonly string[];
  /** The base URL of each chat model. Nothing where the provider's client library decides. */
  readonly urls: readonly (string | undefined)[];
}

export type Catalogue = ReadonlyMap<string, Listing>;

const Text = v.optional(v.string());
const providersOf = <Model extends v.GenericSchema>(model: Model) =>
  v.record(v.string(), v.object({ env: v.array(v.string()), api: Text, models: v.record(v.string(), model) }));
const Version1 = providersOf(
  v.object({
    type: v.optional(v.string(), "chat"),
    modalities: v.object({ output: v.array(v.string()) }),
    provider: v.optional(v.object({ api: Text })),
  }),
);
const Version2 = providersOf(v.object({ type: v.string(), api: v.record(v.string(), v.object({ base_url: Text })) }));

export async function readCatalogue(major: Major): Promise<Catalogue> {
  const written = await extractCatalogue(major);
  return major === 1 ? fromVersion1(written) : fromVersion2(written);
}

/** In that version's own form. */
export async function extractCatalogue(major: Major): Promise<unknown> {
  const executable = Buffer.from(await Bun.file(join(openCodeFolder(major), "opencode")).arrayBuffer());
  return major === 1 ? extractLiteral(executable) : extractJson(executable);
}

/** It is an object literal in the bundled code, inside `typeof {…} > "u"`. */
function extractLiteral(executable: Buffer): unknown {
  const inside = executable.indexOf('env:["ANTHROPIC_API_KEY"]');
  const [start, end] = [executable.lastIndexOf("typeof{", inside), executable.indexOf('}>"u"', inside)];
  return new Function(`return ${executable.toString("utf8", start + "typeof".length, end + 1)}`)();
}

/** It is one line of JSON, in UTF-16. */
function extractJson(executable: Buffer): unknown {
  const isPrintable = (offset: number): boolean => executable.readUInt16LE(offset) >= 0x20;
  let start = executable.indexOf(Buffer.from('"env":["ANTHROPIC_API_KEY"]', "utf16le"));
  let end = start;
  while (isPrintable(start - 2)) start -= 2;
  while (isPrintable(end)) end += 2;
  return JSON.parse(executable.toString("utf16le", start, end));
}

function fromVersion1(written: unknown): Catalogue {
  const providers = v.parse(Version1, written);
  return new Map(
    Object.entries(providers).map(([id, { env, api, models }]) => {
      const chatModels = Object.values(models).filter(
        ({ type, modalities }) => type === "chat" && modalities.output.includes("text"),
      );
      return [id, { variables: env, urls: chatModels.map(({ provider }) => provider?.api ?? api) }];
    }),
  );
}

function fromVersion2(written: unknown): Catalogue {
  const providers = v.parse(Version2, written);
  return new Map(
    Object.entries(providers).map(([id, { env, models }]) => {
      const chatModels = Object.values(models).filter(({ type }) => type === "chat");
      return [id, { variables: env, urls: chatModels.map(({ api }) => Object.values(api)[0]?.base_url) }];
    }),
  );
}
