// Which services of the project's compose file a sandbox gets.

import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Service } from "../../engine/service.ts";
import { readComposeConfig } from "../../project/compose/config.ts";
import type { ComposeProject } from "../../project/compose/select.ts";
import { listServices, mayRead } from "../../project/compose/select.ts";
import { toServices } from "../../project/compose/services.ts";
import { Folder } from "../../project/folder.ts";
import { UsageError } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";
import { nameList } from "../../support/text.ts";
import type { Placement } from "../state/plan.ts";
import { builtBaseName } from "./base-recipe.ts";
import type { RepositoryProjects } from "./projects.ts";
import { copiedBy } from "./projects.ts";

/** In compose's own order. */
const COMPOSE_FILES = ["compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"];

export interface ServiceChoice {
  readonly names: readonly string[];
  /** Host paths. Without any, the usual names are looked for, and then those of the dev container. */
  readonly composeFiles: readonly string[];
  readonly devContainerFiles: readonly string[];
  /** For compose to fill in. */
  readonly variables: Readonly<Record<string, string>>;
  /** Host paths of `--copy`. */
  readonly copies: readonly string[];
}

export async function planServices(
  repositories: readonly RepositoryProjects[],
  choice: ServiceChoice,
): Promise<Service[]> {
  const { names } = choice;
  const [project] = repositories.flatMap((repository) => findComposeProject(repository, choice) ?? []);
  if (!project && names.length === 0) return [];
  if (!project)
    throw new UsageError(
      `There is no compose file with the service ${names[0]}`,
      "Name one in the repository with --compose-file",
    );
  const { folder, files, placement } = project;
  const {
    containerPath,
    scope: { exclude },
  } = placement;
  const [file = ""] = files;
  const offered = listServices(project);
  if (names.length === 0) {
    if (offered.length > 0)
      folder.ignore(file, `its services are not started: ${nameList(offered)} (--service NAME starts one)`);
    return [];
  }

  const copied: string[] = [];
  for (const name of files) {
    // An override that git ignores is the developer's own, and may hold their passwords.
    if (name === file || choice.composeFiles.length > 0 || (await mayRead(project, name))) copied.push(name);
    else folder.ignore(name, "the sandbox does not get it (--copy or --compose-file makes it count)");
  }
  const config = await readComposeConfig({ ...project, files: copied }, names, choice.variables);
  const unknown = names.find((name) => !Object.hasOwn(config.services, name));
  if (unknown)
    throw new UsageError(`${folder.pathOf(file)} has no service ${unknown}`, `It has ${nameList(offered, Infinity)}`);
  const services = toServices(config, names, { folder, file, containerPath, exclude });
  return Promise.all(
    services.map(async (one) => (one.build ? { ...one, image: await builtBaseName(one.build) } : one)),
  );
}

function findComposeProject(
  { placement, sources }: RepositoryProjects,
  choice: ServiceChoice,
): (ComposeProject & { readonly placement: Placement }) | undefined {
  const { root } = placement;
  const usual = sources.flatMap(({ lineage }) => lineage).map(({ path }) => usualFiles(join(root, path)));
  const candidates = choice.composeFiles.length > 0 ? [choice.composeFiles] : [...usual, choice.devContainerFiles];
  const paths = candidates.find((files) => files.length > 0 && files.every((path) => isInside(root, path)));
  const [first, tree] = [paths?.[0], sources[0]?.tree];
  if (!paths || !first || !tree) return undefined;
  const isCopied = async (path: string): Promise<boolean> =>
    isInside(root, join(root, path)) &&
    (choice.copies.some((copy) => isInside(copy, join(root, path))) || (await copiedBy(placement)([path])).length > 0);
  const folder = new Folder(tree, relative(root, dirname(first)));
  return { folder, files: paths.map((path) => relative(dirname(first), path)), isCopied, placement };
}

function usualFiles(folder: string): string[] {
  const main = COMPOSE_FILES.map((name) => join(folder, name)).find(existsSync);
  const overrides = ["yml", "yaml"].map((ending) => main?.replace(/ya?ml$/, `override.${ending}`) ?? "");
  return main ? [main, ...overrides.filter(existsSync).slice(0, 1)] : [];
}
