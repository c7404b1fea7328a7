import { expect, test } from "bun:test";
import { decideNetwork } from "../../src/sandbox/network/policy.ts";
import { NO_EVENTS } from "../helpers/app.ts";

const settings = (some: object = {}) => ({ allow_hosts: [], host_ports: [], ...some });
const decide = ({ flags = {}, user = {}, repository = {}, earlier = undefined as never }) =>
  decideNetwork(
    {
      options: { hostPorts: [], ...flags },
      user: settings(user),
      repositories: [settings(repository)],
      earlier,
    },
    NO_EVENTS,
  );
const LOCKED = decide({ flags: { mode: "locked", allowedHosts: ["a.test"] } }) as never;

test.each([
  ["the defaults", {}, "open copy"],
  ["locking keeps the keys", { flags: { mode: "locked" } }, "locked host"],
  ["unless the user says otherwise", { user: { network: "locked", keys: "copy" } }, "locked copy"],
  ["a repository tightens", { user: { keys: "copy" }, repository: { network: "locked", keys: "host" } }, "locked host"],
  ["it never loosens", { user: { network: "locked" }, repository: { network: "open", keys: "copy" } }, "locked host"],
  ["a flag comes first", { flags: { mode: "open" }, repository: { network: "locked" } }, "open copy"],
  ["a resume keeps both", { user: { network: "open", keys: "copy" }, earlier: LOCKED }, "locked host"],
])("%s", (_name, sources, expected) => {
  const { mode, keys } = decide(sources);
  expect(`${mode} ${keys}`).toBe(expected);
});

test("hosts come from flags, the user and earlier sessions, and not from a repository", () => {
  const sources = { flags: { allowedHosts: ["b.test"] }, user: { allow_hosts: ["c.test"] }, earlier: LOCKED };
  expect(decide({ ...sources, repository: { allow_hosts: ["d.test"] } }).allowedHosts).toEqual([
    "a.test",
    "b.test",
    "c.test",
  ]);
  expect(() => decide({ flags: { allowedHosts: ["a.test"] } })).toThrow("no effect on an open network");
});
