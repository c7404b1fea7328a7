// Credentials for set-up alone: they enter just before it, and are gone before the agent or the cache sees the container.

import { join } from "node:path";
import type { Container } from "../../engine/container.ts";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { FileSet } from "../../support/file-set.ts";
import { SHORTEST_CREDENTIAL } from "../../support/fingerprints.ts";
import { homeFolder } from "../../support/paths.ts";
import { shellScript } from "../../support/runner.ts";
import { secretsInFile, secretsInLine, withoutScheme } from "../../support/secrets.ts";
import { nameList } from "../../support/text.ts";
import type { Delivery } from "../../tools/session.ts";
import { resolveVariables } from "../session/variables.ts";
import type { ContainerPlan } from "../state/plan.ts";
import { deliver } from "./deliver.ts";

/** A shorter secret, such as the password "postgres", may be in a file by chance. */
const SHORTEST_UNMISTAKABLE = 16;
/** The container's user has made every file that set-up has written. */
const FIND_HOLDERS = `list=$(mktemp) && cat >"$list" || exit
find "$@" -xdev -type f -user "$(id -u)" ! -path "$list" -exec grep -lF -f "$list" -- {} + 2>/dev/null
rm "$list"`;

export interface SetupSecrets extends Delivery {
  /** The credentials in those files and variables. */
  readonly values: readonly string[];
}

export async function readSetupSecrets({ setupSecrets }: ContainerPlan, events?: Events): Promise<SetupSecrets> {
  const files = new FileSet();
  for (const path of setupSecrets.files) {
    const hostPath = join(homeFolder(), path);
    if (!(await files.addFromHost(hostPath, path)))
      events?.warn(`${hostPath} does not exist, so set-up goes without it`);
  }
  const named = Object.fromEntries(setupSecrets.variables.map((name) => [name, null]));
  const environment = resolveVariables(named, (name) => events?.warn(`${name} is not set, so set-up goes without it`));
  const values = [
    ...[...files.keys()].flatMap((path) => secretsInFile(files.text(path) ?? "")),
    ...Object.values(environment).flatMap(declaredSecrets),
  ];
  // As in `${NPM_TOKEN}`, a file may only name its secret.
  const isLiteral = (value: string): boolean => value.length >= SHORTEST_CREDENTIAL && !/^\$\{|\n/.test(value);
  return { files, replaces: [], environment, values: values.filter(isLiteral) };
}

/** Once set-up's processes have ended: removes the secrets, and the files to which it has copied one. */
export async function withdrawSetupSecrets(
  container: Container,
  secrets: SetupSecrets,
  { rest, events }: { readonly rest: readonly Delivery[]; readonly events: Events },
): Promise<void> {
  if (secrets.files.size + Object.keys(secrets.environment).length === 0) return;
  await deliver(container, { files: new FileSet(), replaces: [...secrets.files.keys()], environment: {} }, ...rest);
  const unmistakable = secrets.values.filter(({ length }) => length >= SHORTEST_UNMISTAKABLE);
  const copies = await findHolders(container, unmistakable);
  if (copies.length > 0) {
    await container.text(["xargs", "-0", "rm", "-f", "--"], { input: copies.join("\0") });
    events.warn(`Set-up had copied a secret, so these files are removed: ${nameList(copies)}`);
  }
  const left = await findHolders(
    container,
    secrets.values.filter((value) => copies.length > 0 || !unmistakable.includes(value)),
  );
  if (left.length > 0)
    events.warn(`A secret of set-up's may be in these files, which the agent can read: ${nameList(left)}`);
}

export async function requireNoSetupSecret(container: Container, plan: ContainerPlan): Promise<void> {
  const holders = await findHolders(container, (await readSetupSecrets(plan)).values);
  if (holders.length > 0)
    throw new PatchlabError(`A secret of set-up's is in ${nameList(holders)}, so nothing is cached`);
}

async function findHolders(container: Container, values: readonly string[]): Promise<string[]> {
  return values.length === 0
    ? []
    : container.lines(shellScript(FIND_HOLDERS, "/"), { input: `${values.join("\n")}\n` });
}

/** Whatever its name, the user has called it a secret. Of an address, only its login is one. */
function declaredSecrets(value: string): string[] {
  if (value.includes("://")) return secretsInLine(value);
  return [withoutScheme(value), value.slice(value.indexOf(":") + 1).trim(), ...secretsInFile(value)];
}
