// What a local model server offers a locked sandbox. Its other paths pull, load and delete models.

const INFERENCE = `/chat/completions /completions /responses /responses/compact /embeddings /rerank /messages
  /messages/count_tokens /api/chat /api/generate /api/embed /api/embeddings /api/show`.split(/\s+/);
const LISTING = `/ /models /health /props /api/tags /api/ps /api/version /api/v0/models /api/v1/models`.split(" ");
const GEMINI_INFERENCE = /^\/models\/[\w.-]+:(generateContent|streamGenerateContent|countTokens)$/;

/** `path` has had its dot segments resolved, and is matched whole, so no other spelling reaches another one. */
export function isModelPath(method: string, path: string, basePaths: readonly string[]): boolean {
  return [...basePaths, "", "/v1"]
    .map((base) => base.replace(/\/+$/, ""))
    .filter((base) => path.startsWith(base))
    .map((base) => path.slice(base.length))
    .some((rest) =>
      method === "POST"
        ? INFERENCE.includes(rest) || GEMINI_INFERENCE.test(rest)
        : ["GET", "HEAD"].includes(method) && LISTING.includes(rest),
    );
}
