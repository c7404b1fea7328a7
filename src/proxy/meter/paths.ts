// What a request to a model server can spend, by its path.

import type { Exchange } from "../exchange.ts";

const COUNTED =
  /(\/(completions|responses|responses\/compact|messages|embeddings|rerank|api\/(chat|generate|embed))|:(generateContent|streamGenerateContent|rawPredict|streamRawPredict))$/;
const FREE = /(\/(messages\/count_tokens|responses\/input_tokens|api\/show)|:countTokens)$/;
/** With any other character, a server might see the path end sooner than we do. */
const PLAIN = /^[\w./:@-]+$/;
/** The headers and parameters by which some servers take a request for one with another method. */
const METHOD_OVERRIDE = /^(x-(http-)?method(-override)?|[_$]?(http)?method)$/i;

/** An `unknown` one, such as for a batch, a picture or fine-tuning, may cost money that no reply shows. */
export function spendingOf({ method, headers, stream }: Exchange, url: URL): "counted" | "free" | "unknown" {
  const path = url.pathname;
  const isOverridden = [...Object.keys(headers), ...url.searchParams.keys()].some((name) => METHOD_OVERRIDE.test(name));
  const hasBody = !stream.endAfterHeaders && headers["content-length"] !== "0";
  if (method === "GET" || method === "HEAD") return hasBody || isOverridden ? "unknown" : "free";
  if (method !== "POST" || !PLAIN.test(path)) return "unknown";
  if (COUNTED.test(path)) return "counted";
  return FREE.test(path) ? "free" : "unknown";
}
