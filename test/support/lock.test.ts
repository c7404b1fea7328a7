import { expect, test } from "bun:test";
import { join } from "node:path";
import { isLocked, tryLock, trySharedLock } from "../../src/support/lock.ts";
import { User } from "../helpers/user.ts";

test("one who asks whether a lock is held is not taken for its holder", async () => {
  using user = new User();
  const path = join(user.root, "lock");
  expect(isLocked(path)).toBe(false);
  {
    using _asking = trySharedLock(path);
    expect(isLocked(path)).toBe(false);
  }
  using _held = tryLock(path);
  expect([isLocked(path), tryLock(path), trySharedLock(path)]).toEqual([true, undefined, undefined]);
});

test("one who asks does not keep another from taking the lock", async () => {
  using user = new User();
  const path = join(user.root, "lock");
  const source = JSON.stringify(join(import.meta.dir, "../../src/support/lock.ts"));
  const ask = `const held = require(${source}).trySharedLock(process.argv[1]);
    console.log("asking"); Bun.sleepSync(100); held[Symbol.dispose]();`;
  await using asker = Bun.spawn([process.execPath, "-e", ask, path]);
  await asker.stdout.getReader().read();
  using held = tryLock(path);
  expect(held).toBeDefined();
});
