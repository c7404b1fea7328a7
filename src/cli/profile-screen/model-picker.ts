import { autocomplete } from "@clack/prompts";
import type { ModelCatalogue } from "../../opencode/model-catalogue.ts";
import { type ModelChoice, parseModel } from "../../opencode/model-choice.ts";
import { parseTypedModel } from "../../profiles/assignments.ts";
import { stripControlCodes } from "../../support/text.ts";
import { chooseFrom } from "./menu.ts";
import { ask, output } from "./terminal.ts";

const NO_MODEL = "(no model of its own)";
const VISIBLE_ROWS = 12;

/** Provider, model, then effort where the model has any. `null` is "no model", and `undefined` a step back. */
export async function pickModel(
  catalogue: ModelCatalogue,
  subject: string,
  current: ModelChoice | null | undefined,
): Promise<ModelChoice | null | undefined> {
  const { provider: currentProvider, id: currentId } = current ? parseModel(current.model) : {};
  for (;;) {
    const providers = [...[...catalogue.keys()].sort(), NO_MODEL];
    const provider = await search(`Provider for ${subject}`, providers, currentProvider, (typed) =>
      /^[\w.-]+$/.test(typed),
    );
    if (provider === undefined) return undefined;
    if (provider === NO_MODEL) return null;

    const models = catalogue.get(provider) ?? new Map<string, readonly string[]>();
    const toChoice = (id: string): ModelChoice | undefined => parseTypedModel(`${provider}/${id}`);
    const id = await search(`Model for ${subject}`, [...models.keys()].sort(), currentId, (typed) => !!toChoice(typed));
    if (id === undefined) continue;

    const choice = toChoice(id) ?? { model: `${provider}/${id}` };
    const efforts = models.get(id) ?? [];
    if (efforts.length === 0) return choice;
    const effort = await chooseFrom({
      title: "Select reasoning effort level",
      rows: ["", ...efforts].map((value) => ({ value, cells: [value || "default"] })),
      initial: current?.model === choice.model ? current.variant : undefined,
      help: "Enter choose · Esc back",
    });
    if (effort) return effort.value ? { ...choice, variant: effort.value } : choice;
  }
}

/** Narrows a list to the names that hold every typed word. A name that is not listed can be typed in full. */
function search(
  message: string,
  names: readonly string[],
  initial: string | undefined,
  isUsable: (typed: string) => boolean,
): Promise<string | undefined> {
  const listed = names.map((value) => ({ value, label: stripControlCodes(value) }));
  let previous = "";
  const prompt = autocomplete<string>({
    message,
    options() {
      const typed = this.userInput.trim();
      // clack keeps its cursor on any name that still matches, so typing gpt-5 could choose gpt-5-mini.
      if (typed !== previous) this.focusedValue = undefined;
      previous = typed;
      const exact = listed.find(({ value }) => value === typed);
      if (exact) return [exact, ...listed.filter((option) => option !== exact)];
      return isUsable(typed) ? [...listed, { value: typed, label: `${typed} (as typed)` }] : listed;
    },
    filter: (typed, { value }) =>
      typed
        .toLowerCase()
        .split(" ")
        .every((word) => value.toLowerCase().includes(word)),
    initialValue: initial !== undefined && names.includes(initial) ? initial : undefined,
    validate: (value) => (value ? undefined : "Choose from the list, or type an id without spaces"),
    maxItems: VISIBLE_ROWS,
    output,
  });
  return ask(prompt);
}
