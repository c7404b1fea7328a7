import { command } from "./command.ts";

export default command({ description: "List sandboxes", examples: ["patchlab list"], args: {} });
