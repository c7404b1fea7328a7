import { BUILT_IN_TOOLS, createToolRegistry } from "../../src/adapters/registry.ts";
import { ENGINES } from "../../src/engine/registry.ts";
import { Events } from "../../src/support/events.ts";

export const NO_EVENTS = new Events(() => {});
export const TOOLS = createToolRegistry(BUILT_IN_TOOLS);
export const APP = { engines: ENGINES, tools: TOOLS, events: NO_EVENTS };
