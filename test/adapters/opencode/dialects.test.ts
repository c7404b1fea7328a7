import { expect, test } from "bun:test";
import type { Selection } from "../../../src/adapters/opencode/dialects/dialect.ts";
import { dialectOf } from "../../../src/adapters/opencode/dialects/versions.ts";
import type { ChosenModel } from "../../../src/adapters/opencode/models/choose.ts";
import type { Runner } from "../../../src/support/runner.ts";

const [ONE, TWO] = [dialectOf("1.19.5"), dialectOf("2.0.0-beta.1")];
const CHOICES = { wantsJson: false, otherFlags: [] };
const model = (chosenBy: ChosenModel["chosenBy"]): ChosenModel => ({
  provider: "a",
  id: "b",
  variant: "high",
  chosenBy,
});

/** The TUI's flags, and what was run inside beforehand. */
async function openTui(dialect: typeof ONE, selection: Partial<Selection>) {
  const ran: string[] = [];
  const text = async (argv: readonly string[], options?: { input?: unknown }) => {
    ran.push(String(options?.input ?? argv.slice(1).join(" ")));
    return "";
  };
  return { flags: await dialect.prepareTui({ text } as Runner, { choices: CHOICES, ...selection }), ran };
}

test("OpenCode 1 is told only a model that was asked for, and OpenCode 2 every model", () => {
  expect(ONE.modelFlags(model("flag"), CHOICES)).toEqual(["--model=a/b", "--variant=high"]);
  expect(ONE.modelFlags(model("config"), CHOICES)).toEqual([]);
  expect(ONE.modelFlags(undefined, { ...CHOICES, variant: "low" })).toEqual(["--variant=low"]);
  expect(TWO.modelFlags(model("config"), CHOICES)).toEqual(["--model=a/b#high"]);
  expect(TWO.modelFlags(undefined, CHOICES)).toEqual([]);
});

test("OpenCode 1's TUI takes flags, and a conversation's model is changed first", async () => {
  const resumed = await openTui(ONE, { model: model("conversation"), conversation: "ses_1", agent: "plan" });
  expect(resumed).toEqual({ flags: ["--session=ses_1", "--agent=plan", "--model=a/b"], ran: [] });
  const { ran } = await openTui(ONE, { model: model("flag"), conversation: "ses_1" });
  expect(ran.map((input) => JSON.parse(input))).toEqual([
    { task: "select model", conversation: "ses_1", model: { providerID: "a", modelID: "b", variant: "high" } },
  ]);
});

test("OpenCode 2's TUI gets its model and agent through the conversation", async () => {
  expect(await openTui(TWO, { model: model("config") })).toEqual({ flags: [], ran: [] });
  const fresh = await openTui(TWO, { model: model("flag") });
  const id = fresh.flags[0]?.replace("--session=", "");
  const data = JSON.stringify({ id, model: { providerID: "a", id: "b", variant: "high" } });
  expect(fresh.ran).toEqual([`api POST /api/session --data=${data} --standalone`]);
  expect(await openTui(TWO, { choices: { ...CHOICES, agent: "plan" }, conversation: "ses_1" })).toEqual({
    flags: ["--session=ses_1"],
    ran: ['api POST /api/session/ses_1/agent --data={"agent":"plan"} --standalone'],
  });
});
