// What a request to a model server can spend, by its path.

const COUNTED =
  /(\/(completions|responses|responses\/compact|messages|embeddings|rerank|api\/(chat|generate|embed))|:(generateContent|streamGenerateContent|rawPredict|streamRawPredict))$/;
const FREE = /(\/(messages\/count_tokens|responses\/input_tokens|api\/show)|:countTokens)$/;
/** With any other character, a server might see the path end sooner than we do. */
const PLAIN = /^[\w./:@-]+$/;

/** An `unknown` one, such as for a batch, a picture or fine-tuning, may cost money that no reply shows. */
export function spendingOf(method: string, path: string): "counted" | "free" | "unknown" {
  if (method === "GET" || method === "HEAD") return "free";
  if (method !== "POST" || !PLAIN.test(path)) return "unknown";
  if (COUNTED.test(path)) return "counted";
  return FREE.test(path) ? "free" : "unknown";
}
