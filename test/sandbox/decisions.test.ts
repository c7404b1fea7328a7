import { expect, test } from "bun:test";
import * as v from "valibot";
import { decideLimits, LIMIT_VALUES } from "../../src/engine/limits.ts";
import { overflow } from "../../src/sandbox/cache/entries.ts";
import { layOut } from "../../src/sandbox/spec/layout.ts";
import { NO_EVENTS } from "../helpers/app.ts";

const GIB = 1024 ** 3;
const ENGINE = { memory: 16 * GIB, cpus: 8, enforces: { memory: true, cpus: true, pids: true, blkioWeight: true } };
const decide = (capacity, user, repositories) => decideLimits(capacity, { user, repositories }, NO_EVENTS);

test("limits follow the engine, 0 lifts them, and a repository can only tighten them", () => {
  expect(decide(ENGINE, {}, [])).toEqual({ memory: 12 * GIB, cpus: 0, pids: 1024, blkioWeight: 0 });
  expect(
    decide({ ...ENGINE, cpus: 1, enforces: { ...ENGINE.enforces, memory: false } }, { pids: 0, cpus: 4 }, []),
  ).toMatchObject({
    memory: 0,
    cpus: 1,
    pids: 0,
  });
  const repositories = [
    { memory: 64 * GIB, cpus: 2, pids: 0 },
    { cpus: 1, blkioWeight: 900 },
  ];
  expect(decide(ENGINE, { cpus: 0 }, repositories)).toEqual({
    memory: 12 * GIB,
    cpus: 1,
    pids: 1024,
    blkioWeight: 500,
  });
});

test("sizes", () => {
  expect(["4g", "1.5GB", "512MiB", 0, GIB].map((size) => v.parse(LIMIT_VALUES.memory, size))).toEqual([
    4 * GIB,
    1.5 * GIB,
    GIB / 2,
    0,
    GIB,
  ]);
  expect(["512", "-1g", "lots", ""].filter((size) => v.is(LIMIT_VALUES.memory, size))).toEqual([]);
});

const FILTER = { include: [], exclude: [], includeSecrets: false };
const source = (root: string, folder = "", mount?: string) => ({ root, gitFolder: `${root}/.git`, folder, mount });

test("folders of one repository keep their paths, and several repositories get a folder each", () => {
  expect(layOut([source("/a", "web"), source("/a", "api")], FILTER, "/w")).toMatchObject({
    workingFolder: "/w",
    links: [],
    placements: [{ containerPath: "/w", scope: { sources: ["web", "api"] } }],
  });
  expect(layOut([source("/a", "", "app"), source("/b", "src")], FILTER, "/w")).toMatchObject({
    links: [["/w/src", "/w/b/src"]],
    placements: [{ containerPath: "/w/app" }, { containerPath: "/w/b" }],
  });
  expect(() => layOut([source("/a/app"), source("/b/app")], FILTER, "/w")).toThrow("would both be app");
  expect(() => layOut([source("/a", "", "..")], FILTER, "/w")).toThrow("cannot be a mount name");
});

test("the cache drops its least recently used entries past 10 GiB, and never the latest", () => {
  const dropped = (...sizes: number[]) =>
    overflow(sizes.map((size) => ({ bytes: size * GIB }))).map(({ bytes }) => bytes / GIB);
  expect([dropped(4, 5, 3), dropped(20, 1)]).toEqual([[3], [1]]);
});
