// The catalogue that the host's OpenCode last downloaded, which knows the models that came out after ours was made.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Json } from "../../../opencode/config-splice.ts";
import { openCodeFolders } from "../../../opencode/paths.ts";
import { messageOf } from "../../../support/errors.ts";
import { readText } from "../../../support/files.ts";
import type { Environment } from "../../../support/process.ts";
import { trace } from "../../../support/trace.ts";
import type { PriceTable, Tariff } from "../../../tools/network.ts";
import { objectAt } from "../../shared/json.ts";
import { databasePath, openForReading } from "../credentials/logins.ts";
import { Tariff1, Tariff2 } from "./tariffs.ts";

const AnyTariff = v.fallback(v.union([Tariff1, Tariff2]), undefined);
const CATALOGUE_IN_DATABASE =
  "SELECT json_extract(value, '$.body') AS body FROM kv WHERE key = 'models-dev:v2:catalog'";

/** A catalogue that cannot be read adds no price. */
export async function readHostPrices(env: Environment, providers: readonly string[]): Promise<PriceTable> {
  const read = async (source: (env: Environment) => Promise<string | undefined>): Promise<Json> =>
    JSON.parse((await source(env)) ?? "{}");
  const skip = (error: unknown): undefined => void trace(`A catalogue of prices was skipped: ${messageOf(error)}`);
  // Where both have a model, the later one holds.
  const sources = env.OPENCODE_MODELS_PATH ? [fromFile] : [fromFile, fromDatabase];
  const catalogues = await Promise.all(sources.map((source) => read(source).catch(skip)));
  return Object.fromEntries(
    providers.map((id) => [id, Object.fromEntries(catalogues.flatMap((catalogue) => tariffsOf(catalogue, id)))]),
  );
}

function tariffsOf(catalogue: Json | undefined, provider: string): [string, Tariff][] {
  return Object.entries(objectAt(catalogue, provider, "models")).flatMap(([model, listing]) => {
    const tariff = v.parse(AnyTariff, listing);
    return tariff ? [[model, tariff]] : [];
  });
}

function fromFile(env: Environment): Promise<string | undefined> {
  return readText(env.OPENCODE_MODELS_PATH || join(openCodeFolders(env).cache, "models.json"));
}

/** OpenCode 2 keeps it there. */
async function fromDatabase(env: Environment): Promise<string | undefined> {
  if (!existsSync(databasePath(env))) return undefined;
  using database = openForReading(databasePath(env));
  return database.query<{ body: string }, []>(CATALOGUE_IN_DATABASE).get()?.body;
}
