import { server } from "../handoff/opencode-1.ts";
import { setup } from "../handoff/opencode-2.ts";

// OpenCode 1 uses `server`, and OpenCode 2 `setup`.
export default { id: "patchlab-handoff", server, setup };
