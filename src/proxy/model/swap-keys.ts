// Swaps the sandbox's placeholders for the real keys, and back.

import type { IncomingHttpHeaders } from "node:http";
import type { SwappedLogin } from "../../support/host-login.ts";
import type { SwappedKey } from "../files.ts";

/** Only in the headers that carry a key: a server may echo any other. */
export function withKeys(headers: IncomingHttpHeaders, keys: readonly SwappedKey[]): IncomingHttpHeaders {
  return mapHeaders(headers, (text, name) =>
    keys
      .filter((key) => key.headers.includes(name))
      .reduce((rest, { placeholder, value }) => rest.replace(placeholder, () => value), text),
  );
}

/** The login whose placeholder a request bears, unless the request leaves that login's part of the server. */
export function loginFor(
  { authorization = "" }: IncomingHttpHeaders,
  { pathname }: URL,
  logins: readonly SwappedLogin[],
): SwappedLogin | undefined {
  // A server may decode these into a way out.
  if (/%2f|%5c|%2e|;/i.test(pathname)) return undefined;
  return logins.find(
    ({ placeholder, basePath }) =>
      authorization.includes(placeholder) && `${pathname}/`.startsWith(basePath.replace(/\/?$/, "/")),
  );
}

export function withPlaceholders(text: string, keys: readonly SwappedKey[]): string {
  return keys.reduce((rest, key) => rest.replaceAll(key.value, key.placeholder), text);
}

export function mapHeaders(
  headers: IncomingHttpHeaders,
  change: (text: string, name: string) => string,
): IncomingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value = ""]) => [
      name,
      Array.isArray(value) ? value.map((text) => change(text, name)) : change(value, name),
    ]),
  );
}
