// Which parts of a named value or of a file are credentials.

const SECRET_ENDING = /(key|token|secret|password|authorization|cookie)$|^(access|refresh)$/i;
const SECRET_WORD = /^((api)?key|token|secret|passw(or)?d|pass(phrase)?|pat|auth(orization)?|bearer|credentials?)$/;
/** As in `TOKEN_FILE` and `authMethod`, which only say something about a secret. */
const PLAIN_LAST_WORD =
  /^(url|uri|endpoint|host|path|file|dir|sock|name|user|type|mode|method|scheme|header|env|max|limit|count|ttl)$/;
const URL_LOGIN = /\w:\/\/(?:[^\s/@:]*:([^\s/@]+)|(\w{16,}))@/g;
const ASSIGNMENT = /(?<![\w-])([\w-]{1,100})["']?[ \t]*(?:=|: |:(?=["']))[ \t]*["']?((?:Bearer )?[^&;\s"',}]+)/g;
/** In Maven's settings and in `.netrc`. */
const PASSWORD_FIELD = /<pass(?:word|phrase)>\s*([^<\s]+)|(?:^|\s)password[ \t]+([^\s=:]\S*)/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]+)-----END/g;

export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/);
  if (SECRET_ENDING.test(name)) return true;
  return words.some((word) => SECRET_WORD.test(word)) && !PLAIN_LAST_WORD.test(words.at(-1) ?? "");
}

/** The whole of `text` when its name says so, and otherwise what it holds as JSON or as a URL. */
export function secretsOf(name: string, text: string): string[] {
  const value = withoutScheme(text);
  if (/^\w+:\/\//.test(value)) return secretsInLine(value);
  const whole = value !== "" && isSecretName(name) && name !== "GOOGLE_APPLICATION_CREDENTIALS" ? [value] : [];
  return [...whole, ...(secretsInJson(value) ?? privateKeyLines(value))];
}

export function secretsInVariables(environment: Readonly<Record<string, string>>): string[] {
  return Object.entries(environment).flatMap(([name, value]) =>
    looksLikeToken(value) ? value : secretsOf(name, value),
  );
}

/** Passwords in URLs, and the values of assignments whose name says that they are secret. */
export function secretsInLine(text: string): string[] {
  const logins = [...text.matchAll(URL_LOGIN)].map(([, password, token = ""]) => password ?? token);
  const named = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", value = ""]) =>
    isSecretName(name) && !/^\w+:\/\//.test(value) ? [withoutScheme(value)] : [],
  );
  return [...logins, ...named];
}

/** For a file that is there to hold a login. It may be one bare token. */
export function secretsInFile(text: string): string[] {
  const content = text.trim();
  // Not one setting, or an address. Base64 has `=` only at its end.
  const bare = /^[^\s"=]+=*$/.test(content) && !content.includes("://") ? [content] : [];
  const passwords = [...content.matchAll(PASSWORD_FIELD)].map(([, xml, netrc = ""]) => xml ?? netrc);
  return secretsInJson(content) ?? [...bare, ...passwords, ...privateKeyLines(content), ...secretsInLine(content)];
}

/** A long random word, whatever it is called. */
export function looksLikeToken(text: string): boolean {
  return /^[\w+=.:-]{20,}$/.test(text) && (text.match(/[A-Za-z\d]{16,}/g) ?? []).some((run) => /\d/.test(run));
}

export function withoutScheme(text: string): string {
  return text.trim().replace(/^(Bearer|Basic|token) +/i, "");
}

/** Nothing for text that is no JSON object. */
function secretsInJson(text: string): string[] | undefined {
  if (!text.startsWith("{")) return undefined;
  const found: string[] = [];
  try {
    JSON.parse(text, (name, value) => {
      if (typeof value === "string") found.push(...secretsOf(name, value));
      return value;
    });
  } catch {
    return undefined;
  }
  return found;
}

/** Single lines read the same however the line ends are spelled. The last ones hold none of the public half. */
function privateKeyLines(text: string): string[] {
  return [...text.matchAll(PRIVATE_KEY)].flatMap(([, body = ""]) =>
    body
      .split(/\s+|\\[rn]/)
      .filter((line) => line.length >= 40)
      .slice(-3),
  );
}
