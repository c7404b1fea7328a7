import type { Preview } from "../../src/sandbox/preview.ts";
import { LocalUser } from "./local-user.ts";
import type { writeFiles } from "./user.ts";

export type Files = Parameters<typeof writeFiles>[1];

/** What `create --dry-run --json` says of a repository with these files. */
export async function previewOf(files: Files, ...args: string[]): Promise<Preview> {
  await using user = await LocalUser.start();
  user.write(files);
  return await previewBy(user, ...args);
}

export async function previewBy(user: LocalUser, ...args: string[]): Promise<Preview> {
  return JSON.parse(await user.succeed("create", "--dry-run", "--json", ...args));
}

export function versionsIn({ toolchains }: Preview): string {
  return toolchains.map(({ name, version }) => `${name} ${version}`).join(", ");
}

export function titlesIn({ setup }: Preview): string[] {
  return setup.map(({ title }) => title);
}
