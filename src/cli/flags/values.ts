import { requireValidName } from "../../sandbox/state/names.ts";
import { UsageError } from "../../support/errors.ts";

export const SANDBOX_ID = {
  type: "positional",
  description: "The sandbox's name, or the start of its id; by default, the only one of this repository",
} as const;

export const SANDBOX_IDS = {
  type: "positional",
  multiple: true,
  description: "Names or ids; by default, the only sandbox of this repository",
} as const;

export const NAME_FLAG = {
  type: "string",
  valueHint: "NAME",
  description: "A name to use in place of its id",
} as const;

export const JSON_FLAG = { type: "boolean", description: "Print JSON" } as const;

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const LONGEST_MS = 24 * 86_400_000;

/** `90`, `90s`, `1.5m` or `1h30m`, in milliseconds. A bare number is seconds. */
export function parseDuration(flag: string, text: string): number {
  const spelled = /^[\d.]+$/.test(text) ? `${text}s` : text;
  const parts = [...spelled.matchAll(/(\d+(?:\.\d+)?)(ms|[smhd])/gy)];
  const total = parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  if (parts.map(([part]) => part).join("") === spelled && total >= 1 && total <= LONGEST_MS) return Math.round(total);
  throw new UsageError(`${flag} takes a duration of up to 24 days, such as 90s, 10m or 1h30m, but got "${text}"`);
}

export function parsePort(flag: string, text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw new UsageError(`${flag} takes a port from 1 to 65535, but got "${text}"`);
}

export function parseCount(flag: string, text: string, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw new UsageError(`${flag} takes a whole number from 1 to ${most}, but got "${text}"`);
}

const TOKEN_UNITS: Readonly<Record<string, number>> = { k: 1e3, m: 1e6 };

/** `50000`, `50k` or `1.5M`. */
export function parseTokens(flag: string, text: string): number {
  const [, amount, unit = ""] = /^(\d+|\d+\.\d+(?=[km]))([km]?)$/.exec(text.toLowerCase()) ?? [];
  const tokens = Math.round(Number(amount) * (TOKEN_UNITS[unit] ?? 1));
  if (Number.isSafeInteger(tokens) && tokens >= 1) return tokens;
  throw new UsageError(`${flag} takes a number of tokens, such as 50000, 50k or 1.5M, but got "${text}"`);
}

export function parseDollars(flag: string, text: string): number {
  if (/^(\d{1,9}|\d{0,9}\.\d+)$/.test(text) && Number(text) > 0) return Number(text);
  throw new UsageError(`${flag} takes US dollars above zero, such as 2 or 0.50, but got "${text}"`);
}

export function parseName(text: string | undefined): string | undefined {
  if (text !== undefined) requireValidName(text);
  return text?.normalize();
}
