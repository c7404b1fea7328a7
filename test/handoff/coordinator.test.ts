import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { Coordinator } from "../../src/handoff/coordinator.ts";
import { guarded } from "../../src/handoff/guard.ts";
import { MARKER } from "../../src/handoff/render.ts";
import { readSettings } from "../../src/handoff/settings.ts";
import { User } from "../helpers/user.ts";

const AFTER_OLD = { lastReply: { id: "reply", model: "p/old" } };

function converse(user) {
  const coordinator = new Coordinator(readSettings({}));
  const fixed = { sessionID: "s", directory: user.project, agent: "build", messageIDs: async () => [] };
  return {
    async send(model, request, more = {}) {
      const handoff = await coordinator.onPrompt({ ...fixed, messageID: crypto.randomUUID(), model, request, ...more });
      await coordinator.recorder.filesRead();
      return handoff;
    },
    async turns() {
      await coordinator.recorder.finishAll();
      return JSON.parse(user.read(".opencode/local-code/turns.json"));
    },
    [Symbol.asyncDispose]: () => coordinator.recorder.finishAll(),
  };
}

test("with no repository there is no handoff, and nothing is written", async () => {
  using user = new User();
  await using chat = converse(user);
  expect(await chat.send("p/new", "Go on", AFTER_OLD)).toBeUndefined();
  expect(readdirSync(user.project)).toEqual([]);
});

test("a clean repository gets no handoff, and one that git cannot read does", async () => {
  using user = new User();
  await user.initRepository();
  await using chat = converse(user);
  await chat.send("p/old", "Look");
  expect(await chat.send("p/new", "Go on", AFTER_OLD)).toBeUndefined();
  expect(await chat.send("p/old", "/model p/new", AFTER_OLD)).toBeUndefined();
  user.write({ ".git/index": "damaged" });
  expect(await chat.send("p/third", "Go on", AFTER_OLD)).toContain("Could not be read in full: git status failed");
});

test("only the first prompt of a new model gets a handoff, with this conversation's turns", async () => {
  using user = new User();
  await user.initRepository();
  await using chat = converse(user);
  await chat.send("p/old", "Elsewhere", { sessionID: "other" });
  await chat.send("p/old", "Edit");
  user.write({ "a.txt": "1\n" });
  expect(await chat.send("p/old", "Think", AFTER_OLD)).toBeUndefined();
  expect(await chat.send("p/new", "Go on", AFTER_OLD)).toContain(
    "Work units:\n1. (p/old) Edit\n  a.txt: added (+1 -0)\n2. (p/old) Think\n  (no files changed)\n\n",
  );
  expect(await chat.send("p/new", "Sent before any answer", AFTER_OLD)).toBeUndefined();
});

test("a summary by the new model does not hide the switch", async () => {
  using user = new User();
  await user.initRepository();
  await using chat = converse(user);
  await chat.send("p/old", "Edit");
  user.write({ "a.txt": "1\n" });
  const lastReply = { id: "summary", model: "p/new", isSummary: true };
  expect(await chat.send("p/new", "Go on", { lastReply })).toContain("Previous model: p/old\nNext model: p/new");
});

test("/model lines and handoffs are not turns, and paths name their repository", async () => {
  using user = new User();
  for (const name of ["api", "web"]) await user.git("init", "--quiet", name);
  await using chat = converse(user);
  await chat.send("p/old", "Explain /model p/x");
  user.write({ "web/a.txt": "1\n" });
  expect(await chat.send("p/old", '"/model p/a/b:free"', AFTER_OLD)).toContain(
    'Previous model: p/old\nNext model: p/old\nThe user typed "/model p/a/b:free", which does not switch',
  );
  expect(await chat.send("p/new", "/model p/new", AFTER_OLD)).toContain("Previous model: p/old\nNext model: p/new\n\n");
  expect(await chat.send("p/third", `${MARKER}\nPasted`, AFTER_OLD)).toBeUndefined();
  expect(await chat.turns()).toMatchObject([
    { request: "Explain /model p/x", diffStats: [{ name: "web", path: "web/a.txt", diffStat: "added (+1 -0)" }] },
  ]);
});

test("a turn log that cannot be written costs only the turns", async () => {
  using user = new User();
  await user.initRepository();
  user.write({ ".opencode/local-code": "a file in the way", "a.txt": "" });
  await using chat = converse(user);
  await chat.send("p/old", "Edit");
  expect(await chat.send("p/new", "Go on", AFTER_OLD)).toContain("Work units: none recorded");
});

test("a hook's failure does not reach OpenCode", async () => {
  using user = new User();
  const sending = () => converse(user).send("p/new", "Go on", { directory: `${user.project}/removed` });
  await expect(sending()).rejects.toThrow("ENOENT");
  expect(await guarded(sending)).toBeUndefined();
});
