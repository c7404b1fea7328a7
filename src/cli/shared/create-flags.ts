// The flags that say what a new sandbox holds.
import type { CreateRequest } from "../../sandbox/create.ts";
import type { OpenRequest } from "../../sandbox/resume.ts";
import type { Arguments } from "../command.ts";

export const CREATE_FLAGS = {
  source: { type: "positional", default: ".", description: "A repository, or one folder of it" },
  image: { type: "string", valueHint: "BASE", description: "The base image" },
  include: { type: "string", multiple: true, valueHint: "GLOB", description: "Copy only these files (repeatable)" },
  exclude: { type: "string", multiple: true, valueHint: "GLOB", description: "Leave these files out (repeatable)" },
  "include-secrets": { type: "boolean", description: "Also copy files such as .env and *.pem" },
  pack: { type: "string", multiple: true, valueHint: "NAME", description: "Give the sandbox an agent pack" },
  "allow-dirty-tree": { type: "boolean", description: "No effect: uncommitted changes always come along" },
  "allow-submodules": { type: "boolean", description: "No effect: submodules always come along" },
} as const;

export function readCreateFlags(args: Arguments<typeof CREATE_FLAGS>): Omit<CreateRequest, keyof OpenRequest> {
  const { source, include, exclude } = args;
  return {
    source,
    filter: { include, exclude, includeSecrets: args["include-secrets"] },
    baseImage: args.image,
    packs: args.pack,
  };
}
