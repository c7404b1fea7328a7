import { server } from "./opencode-1.ts";
import { setup } from "./opencode-2.ts";

// OpenCode 1 uses `server`, and OpenCode 2 `setup`.
export default { id: "patchlab-meter", server, setup };
