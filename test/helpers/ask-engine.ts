// Usage: ask-engine.ts ADDRESS [CONTAINER METHOD [JSON…]]
// Calls a method of a container, or lists them, and prints the answer.
// It is a program, so that it can run with a user's own variables.
import { ENGINES } from "../../src/engine/registry.ts";

const [address = "", name, method = "", ...args] = process.argv.slice(2);
const engine = ENGINES.open(JSON.parse(address));
const answer = await (name
  ? engine.container(name)[method](...args.map((arg) => JSON.parse(arg)))
  : engine.listContainers());
console.log(JSON.stringify(answer ?? null));
