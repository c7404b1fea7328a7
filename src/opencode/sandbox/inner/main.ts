// Runs in the container's home, on the Bun inside OpenCode's executable. The request comes on stdin,
// and the reply is the last line of stderr.
import { activate } from "./activate.ts";
import type { ActivateRequest, SaveRequest } from "./protocol.ts";
import { save } from "./save.ts";

try {
  const request: ActivateRequest | SaveRequest = await Bun.stdin.json();
  console.error(JSON.stringify(request.task === "activate" ? await activate(request) : save(request)));
  process.exit(0);
} catch (error) {
  console.error(String(error));
  process.exit(1);
}
