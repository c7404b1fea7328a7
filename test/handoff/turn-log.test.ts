import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { locateTurnLog, readTurns, saveTurn } from "../../src/handoff/turn-log.ts";
import { formatTurns, parseTurns, turnsOf, withTurn } from "../../src/handoff/turns.ts";
import { User } from "../helpers/user.ts";

const NEVER = new AbortController().signal;
const LOG = ".opencode/local-code/turns.json";

const npmTurn = (messageID, request = messageID) => ({
  messageID,
  model: "p/m",
  agent: "build",
  request,
  diffStats: [{ name: "project", path: "a.ts", diffStat: "a.ts | 1 + (+1 -0)" }],
  createdAt: "2026-05-01T10:00:00.000Z",
});
const turn = (sessionID, messageID, request?) => ({ ...npmTurn(messageID, request), sessionID });
const conversation = (sessionID, messageIDs = []) => ({ sessionID, hasMessage: (id) => messageIDs.includes(id) });

test("a conversation keeps its first three and latest seven turns, with their numbers", () => {
  let turns = [];
  for (let number = 1; number <= 80; number++) {
    turns = withTurn(withTurn(turns, turn("a", `a${number}`)), turn("b", `b${number}`));
  }
  expect(turnsOf(turns, conversation("a")).map(({ number, request }) => `${number} ${request}`)).toEqual(
    [1, 2, 3, 74, 75, 76, 77, 78, 79, 80].map((number) => `${number} a${number}`),
  );
  expect(turns).toHaveLength(20);
});

test("conversations, requests and lists of files are bounded", () => {
  const diffStats = Array.from({ length: 100 }, (_, index) => ({ name: "", path: `${index}`, diffStat: "" }));
  let turns = [];
  for (let id = 0; id < 30; id++) turns = withTurn(turns, { ...turn(`s${id}`, "m", "😀".repeat(9000)), diffStats });
  expect(turns).toHaveLength(20);
  expect(turns[0]).toMatchObject({ sessionID: "s10", request: `${"😀".repeat(299)}…`, omittedFiles: 70 });
});

test("any log survives being written and read, and any other JSON is refused or read", () => {
  const turns = fc.array(fc.tuple(fc.constantFrom("a", "b"), fc.string(), fc.string({ unit: "binary" })));
  const roundTrip = fc.property(turns, (rows) => {
    const log = rows.reduce((log, row) => withTurn(log, turn(...row)), []);
    expect(parseTurns(formatTurns(log))).toEqual(log);
  });
  fc.assert(roundTrip, { seed: 1 });
  const anyJson = fc.property(fc.json(), (text) => (parseTurns(text) ?? []).every((t) => Array.isArray(t.diffStats)));
  fc.assert(anyJson, { seed: 1 });
});

test("the npm plugin's file loads, BOM and CRLF included, and its turns go to their own conversation", async () => {
  using user = new User();
  const text = JSON.stringify([npmTurn("mine"), npmTurn("other"), { request: "bare", agent: null }], null, "\t");
  user.write({ [LOG]: `\uFEFF${text.replaceAll("\n", "\r\n")}` });
  const log = await locateTurnLog(user.project, NEVER);
  await saveTurn(log, turn("a", "new"));
  const turns = await readTurns(log);
  expect(turns.slice(0, 2)).toEqual([npmTurn("mine"), npmTurn("other")]);
  expect(turnsOf(turns, conversation("a", ["mine"]))).toMatchObject([
    { number: 1, request: "mine" },
    { number: 2, request: "new" },
  ]);
});

test.each(['[{"request":', "{}", "[1]"])("the damaged log %s is set aside, out of git's sight", async (text) => {
  using user = new User();
  await user.initRepository();
  user.write({ [LOG]: text });
  const log = await locateTurnLog(user.project, NEVER);
  await saveTurn(log, turn("a", "new"));
  const backup = readdirSync(dirname(log.path)).find((name) => /^turns\.json\.malformed-\d+\.bak$/.test(name));
  expect(user.read(join(dirname(log.path), backup))).toBe(text);
  expect(await readTurns(log)).toMatchObject([{ request: "new" }]);
  expect(await user.git("status", "--short")).toBe("");
});

test("a tracked log is neither read nor written", async () => {
  using user = new User();
  await user.initRepository({ [LOG]: [turn("a", "planted")] });
  const log = await locateTurnLog(user.project, NEVER);
  await saveTurn(log, turn("a", "new"));
  expect(await readTurns(log)).toMatchObject([{ request: "new" }]);
  expect(await user.git("status", "--short", "--ignored")).toBe("");
});

test("processes that save at once lose nothing, even past an abandoned lock", async () => {
  using user = new User();
  const log = await locateTurnLog(user.project, NEVER);
  mkdirSync(`${log.path}.lock`, { recursive: true });
  utimesSync(`${log.path}.lock`, 1000, 1000);
  await saveTurn(log, turn("first", "m"));

  const module = join(import.meta.dir, "../../src/handoff/turn-log.ts");
  user.write({
    "save.ts": `import { saveTurn } from ${JSON.stringify(module)};
      for (const turn of JSON.parse(process.argv[2])) await saveTurn(${JSON.stringify(log)}, turn);`,
  });
  const tenTurns = (id) => JSON.stringify(Array.from({ length: 10 }, (_, index) => turn(id, `m${index}`)));
  await Promise.all(["a", "b", "c"].map((id) => user.must([process.execPath, "save.ts", tenTurns(id)])));
  expect(await readTurns(log)).toHaveLength(31);
  expect(readdirSync(dirname(log.path)).sort()).toEqual([".gitignore", "turns.json"]);
});
