import * as v from "valibot";
import type { Parsed } from "../support/schemas.ts";
import { Texts } from "../support/schemas.ts";
import { type GitPath, toText } from "./paths.ts";

/** Which of a repository's files a sandbox may see. */
export const Scope = v.object({
  /** Folders from the root; an empty one is the whole repository. */
  sources: Texts,
  include: Texts,
  exclude: Texts,
  includeSecrets: v.boolean(),
});
export type Scope = Parsed<typeof Scope>;

export type Visibility = "admitted" | "outside" | "excluded" | "secret";

const SECRET_FILES = [
  /\.env\.[^/]*|[^/]*\.env|\.envrc|\.dev\.vars/,
  /[^/]*\.(pem|key|p12|pfx|ppk|jks|keystore|tfstate|tfstate\.backup)/,
  /id_(rsa|dsa|ecdsa|ed25519)([_-][^/.]*)?/,
  /terraform\.tfvars(\.json)?|\.?secrets\.(ya?ml|json|toml)/,
  /[._]netrc|\.git-credentials|\.pgpass|\.pypirc|\.htpasswd|\.vault-token|\.s3cfg/,
  /\.(aws|gem)\/credentials|\.cargo\/credentials(\.toml)?|\.docker\/config\.json|\.kube\/config/,
  /(\.?credentials|application_default_credentials|client_secret[^/]*|service[-_]account[^/]*)\.json/,
  /\.(ssh|gnupg)\/.*/,
];
const SECRET = new RegExp(`(^|/)(${SECRET_FILES.map(({ source }) => source).join("|")})$`, "is");
const TEMPLATE = /(^|\/)(\.env(\.[^/]*)?\.(example|sample|template|dist)|(example|sample|template)\.env)$/i;

/** Files that usually hold settings a build needs, and are secret only when they hold a login. */
export const MAY_HOLD_LOGIN = /(^|\/)\.(npmrc|yarnrc\.yml)$/;

export function holdsLogin(text: string): boolean {
  return /(_auth|_authToken|_password|npmAuthToken|npmAuthIdent)["']?\s*[=:]\s*["']?[^\s"'$]/.test(text);
}

export function judgeBy(scope: Scope): (path: GitPath) => Visibility {
  const [isIncluded, isExcluded] = [matcherOf(scope.include), matcherOf(scope.exclude)];
  const prefixes = scope.sources.map((source) => (source ? `${source}/` : ""));
  return (gitPath) => {
    const path = toText(gitPath);
    const prefix = prefixes.find((candidate) => path.startsWith(candidate));
    if (prefix === undefined) return "outside";
    const spellings = prefix ? [path, path.slice(prefix.length)] : [path];
    if (spellings.some(isExcluded) || (scope.include.length > 0 && !spellings.some(isIncluded))) return "excluded";
    return isWithheld(scope, path) ? "secret" : "admitted";
  };
}

export function isWithheld(scope: Scope, path: string): boolean {
  return !scope.includeSecrets && isSecretFile(path);
}

export function isSecretFile(path: string): boolean {
  return SECRET.test(path) && !TEMPLATE.test(path);
}

/** As in `.gitignore`, a pattern without a slash matches at any depth, and a folder matches all it holds. */
export function matcherOf(patterns: readonly string[]): (path: string) => boolean {
  const globs = patterns.flatMap((pattern) => {
    const trimmed = pattern.replace(/\/+$/, "");
    const anchored = trimmed.includes("/") ? trimmed.replace(/^\.?\//, "") : `**/${trimmed}`;
    return [new Bun.Glob(anchored), new Bun.Glob(`${anchored}/**`)];
  });
  return (path) => globs.some((glob) => glob.match(path));
}
