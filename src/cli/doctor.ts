import { command } from "./command.ts";

export default command({ description: "Not built yet", examples: [], args: {}, hidden: true });
