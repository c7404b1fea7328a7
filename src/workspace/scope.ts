import * as v from "valibot";
import type { Parsed } from "../support/schemas.ts";
import { Texts } from "../support/schemas.ts";
import { type GitPath, toText } from "./git/paths.ts";
import { matcherOf } from "./patterns.ts";

/** Which of a repository's files a sandbox may see. */
export const Scope = v.object({
  /** Folders from the root; an empty one is the whole repository. */
  sources: Texts,
  /** Files outside them that hold the agent's instructions and permissions. They go in, and never come back. */
  rules: v.optional(Texts),
  include: Texts,
  exclude: Texts,
  includeSecrets: v.boolean(),
  /** Globs of tracked files that the repository says are no secrets. That covers only what it has committed. */
  notSecret: v.optional(Texts),
  /** The same from the user, which covers their uncommitted edits too. */
  includedSecrets: v.optional(Texts),
  /** Globs of files that the agent sees, but whose changes reach neither the check nor the branch. */
  protected: v.optional(Texts),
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

/** By its path alone. A fixture is admitted, though only a tracked one may go in. */
export function judgeBy(scope: Scope): (path: GitPath) => Visibility {
  const isWithheld = withholdingRule(scope);
  const sources = scope.sources.map((source) => ({
    prefix: source ? `${source}/` : "",
    isIncluded: scope.include.length > 0 ? matcherOf(scope.include, source) : () => true,
    isExcluded: matcherOf(scope.exclude, source),
  }));
  const rules = new Set(scope.rules);
  const ofRules = { isIncluded: () => true, isExcluded: matcherOf(scope.exclude) };
  return (gitPath) => {
    const path = toText(gitPath);
    const source = sources.find(({ prefix }) => path.startsWith(prefix)) ?? (rules.has(path) && ofRules);
    if (!source) return "outside";
    if (source.isExcluded(path) || !source.isIncluded(path)) return "excluded";
    return isWithheld(path) ? "secret" : "admitted";
  };
}

export function isInSources({ sources }: Scope, path: string): boolean {
  return sources.some((source) => source === "" || path.startsWith(`${source}/`));
}

export function withholdingRule(scope: Scope): (path: string) => boolean {
  const vouchedBy = fixtureRule(scope);
  return (path) => !scope.includeSecrets && isSecretFile(path) && !vouchedBy(path);
}

/** Who says that a path is no secret, whatever its name or text. */
export function fixtureRule(scope: Scope): (path: string) => "user" | "repository" | undefined {
  const ofUser = scope.sources.map((source) => matcherOf(scope.includedSecrets ?? [], source));
  const ofRepository = matcherOf(scope.notSecret ?? []);
  return (path) => {
    if (ofUser.some((matches) => matches(path))) return "user";
    return ofRepository(path) ? "repository" : undefined;
  };
}

export function protectionRule(scope: Scope): (path: string) => boolean {
  const matchers = scope.sources.map((source) => matcherOf(scope.protected ?? [], source));
  return (path) => matchers.some((matches) => matches(path));
}

export function isSecretFile(path: string): boolean {
  return SECRET.test(path) && !TEMPLATE.test(path);
}
