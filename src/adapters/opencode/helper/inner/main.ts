// Runs in the container's home, on the Bun inside OpenCode's executable. The request comes on stdin,
// and the reply is the last line of stderr.

import { activate, readLogins } from "./activate.ts";
import type { Request } from "./protocol.ts";
import { save } from "./save.ts";
import { selectModel } from "./select-model.ts";
import { transcript } from "./transcript.ts";

function perform(request: Request): unknown {
  switch (request.task) {
    case "activate":
      return activate(request);
    case "read logins":
      return readLogins(request);
    case "save":
      return save(request);
    case "select model":
      return selectModel(request);
    case "transcript":
      return transcript(request);
  }
}

try {
  console.error(JSON.stringify(await perform(await Bun.stdin.json())));
  process.exit(0);
} catch (error) {
  console.error(String(error));
  process.exit(1);
}
