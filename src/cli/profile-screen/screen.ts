// The list of profiles, from which each is created, edited or deleted.

import { confirm } from "@clack/prompts";
import { type ConfigFile, readConfigFiles } from "../../opencode/config-file.ts";
import { loadModelCatalogue } from "../../opencode/model-catalogue.ts";
import { agentName, DEFAULT_PROFILE } from "../../profiles/names.ts";
import type { SyncOutcome } from "../../profiles/outcome.ts";
import { globalConfig, profileNames, readProfile } from "../../profiles/profiles.ts";
import { deleteProfile, sync } from "../../profiles/sync.ts";
import { CancelledError } from "../../support/errors.ts";
import { terminalEvents } from "../output/events.ts";
import { log } from "../output/log.ts";
import { describeModel, printWarnings, summarise } from "../output/profiles.ts";
import { askNewName, type CatalogueSource, editModels } from "./editor.ts";
import { type Choice, chooseFrom } from "./menu.ts";
import { ask, clearScreen, openScreen, output, screenWidth } from "./terminal.ts";

interface Result {
  readonly profile: string;
  readonly message: string;
  /** Left out when nothing was written. */
  readonly outcome?: SyncOutcome;
}

/** No profile can have this name. */
const NEW_PROFILE = "+";

export async function runProfileScreen(): Promise<void> {
  const stop = new AbortController();
  // Between prompts Ctrl-C arrives as a signal, which must not leave the terminal on our screen.
  process.once("SIGINT", () => stop.abort());
  // OpenCode takes seconds to list its models, so it is asked while the user reads and types.
  const loading = loadModelCatalogue(await readConfigFiles(globalConfig()), stop.signal);
  const catalogue: CatalogueSource = async () => {
    if (Bun.peek.status(loading) === "pending")
      await terminalEvents.step("Asking OpenCode for its models", () => loading);
    if (stop.signal.aborted) throw new CancelledError();
    return loading;
  };
  const results: Result[] = [];
  try {
    using _screen = openScreen();
    for await (const result of browse(catalogue, stop.signal)) results.push(result);
  } finally {
    stop.abort();
    for (const result of results) if (result.outcome) announce(result);
  }
}

async function* browse(catalogue: CatalogueSource, signal: AbortSignal): AsyncGenerator<Result> {
  let latest: Result | undefined;
  let selected = DEFAULT_PROFILE;
  while (!signal.aborted) {
    const files = await readConfigFiles(globalConfig());
    clearScreen();
    if (latest) announce(latest);
    const choice = await chooseProfile(files, selected);
    if (!choice || choice.key === "q") return;
    if (choice.key === "d") latest = await confirmAndDelete(choice.value);
    else latest = await editAndSave(files, choice.key === "n" ? NEW_PROFILE : choice.value, catalogue);
    selected = latest?.profile ?? choice.value;
    if (latest) yield latest;
  }
  throw new CancelledError();
}

function chooseProfile(files: readonly ConfigFile[], initial: string): Promise<Choice<string> | undefined> {
  const rows = [...new Set([DEFAULT_PROFILE, ...profileNames(files)])].map((value) => {
    const [name, orchestrator, phases] = summarise(readProfile(files, value));
    const isOneModel = phases === orchestrator || phases === describeModel("init", null);
    return { value, cells: [name, orchestrator, `phases: ${isOneModel ? "the same" : phases}`] };
  });
  return chooseFrom({
    title: "OpenCode SDD Profiles",
    rows: [...rows, { value: NEW_PROFILE, cells: ["Create new profile"] }],
    initial,
    keys: ["n", "d", "q"],
    help: "Enter edit · n new · d delete · q quit",
  });
}

async function editAndSave(
  files: readonly ConfigFile[],
  selected: string,
  catalogue: CatalogueSource,
): Promise<Result | undefined> {
  const isNew = selected === NEW_PROFILE;
  const profile = isNew ? await askNewName(files) : selected;
  if (profile === undefined) return undefined;
  const models = await editModels(readProfile(files, profile), isNew, catalogue);
  if (!models) return undefined;
  const message = `Saved ${profile}. In OpenCode it is the agent ${agentName(profile, "orchestrator")}`;
  return {
    profile,
    message,
    outcome: await sync({ assignments: new Map([[profile, models]]), events: terminalEvents }),
  };
}

async function confirmAndDelete(profile: string): Promise<Result | undefined> {
  if (profile === NEW_PROFILE) return undefined;
  if (profile === DEFAULT_PROFILE) return { profile, message: "The default profile can be edited, but not deleted" };
  const question = confirm({ message: `Delete ${profile} and its eleven agents?`, initialValue: false, output });
  if (!(await ask(question))) return undefined;
  return { profile, message: `Deleted ${profile}`, outcome: await deleteProfile(profile, { events: terminalEvents }) };
}

function announce({ message, outcome }: Result): void {
  log.info(Bun.wrapAnsi(message, screenWidth()));
  if (outcome) printWarnings(outcome);
}
