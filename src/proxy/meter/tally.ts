// What one reply has used, by its own figures where it has them: Anthropic Messages, OpenAI's Responses and chat
// completions, Gemini, and Ollama's own.

import { JsonScanner } from "./json-scanner.ts";
import type { Ask, Counts, Reading } from "./protocol.ts";

/** Anchored, because a model can write a key called `usage` into the arguments of a call. */
const FIGURE = /^(?:(?:message\.|response\.|x_groq\.)?usage(?:Metadata)?\.([\w.]+)|((?:prompt_)?eval_count))$/;
const OUTPUT_FIGURE = /^(output_tokens|completion_tokens|candidatesTokenCount|thoughtsTokenCount|eval_count)$/;
const MODEL = /^(message\.|response\.)?model(Version)?$/;
const WRITING =
  /(^|\.)(text|content|delta|thinking|reasoning|reasoning_content|response|arguments|partial_json)$|\.(args|input)\./;
/** Anthropic lists each pass of the model, and leaves those that compact the context out of its total. */
const OF_ITERATION = "iterations.";
const MOST_FIGURES = 100;

/** Fewer than in most text, so that an estimate errs on the high side. */
export const BYTES_PER_TOKEN = 3;
/** For a model that may have been thinking unseen when its reply was cut. */
const TOKENS_PER_SECOND = 50;

export class Tally {
  private readonly figures = new Map<string, number>();
  /** Over the iterations of the document that is being read. */
  private readonly sums = new Map<string, number>();
  private model?: string;
  /** The bytes that the model has written since the last figure for its output. */
  private uncounted = 0;
  private hasOutputFigure = false;
  private isFigureNew = false;
  private hasDocument = false;
  private bytes = 0;
  private readonly scanner = new JsonScanner({
    number: (path, value) => this.noteFigure(path, value),
    string: (path, start, bytes) => {
      if (MODEL.test(path)) this.model = start;
      else if (WRITING.test(path)) this.uncounted += bytes;
    },
    documentEnd: () => {
      if (this.isFigureNew) this.uncounted = 0;
      this.isFigureNew = false;
      this.hasDocument = true;
      this.sums.clear();
    },
  });

  constructor(private readonly request: Pick<Ask, "estimatedInput" | "mostOutput">) {}

  write(chunk: Buffer): void {
    this.bytes += chunk.length;
    this.scanner.write(chunk);
  }

  /** `unfinishedMs` is how long the reply has taken, unless it has come to its end. */
  reading(unfinishedMs?: number): Reading {
    const counts = countsOf((name) => this.figures.get(name) ?? 0);
    const lacksInput = counts.input + counts.cacheRead + counts.cacheWrite + counts.longCacheWrite === 0;
    const written = this.hasDocument ? this.uncounted : Math.max(this.uncounted, this.bytes);
    const isCutShort = unfinishedMs !== undefined && (written > 0 || !this.hasOutputFigure);
    const unseen = isCutShort ? unseenOutput(this.request, unfinishedMs) : 0;
    return {
      kind: "reading",
      counts: {
        ...counts,
        input: lacksInput ? this.request.estimatedInput : counts.input,
        output: Math.ceil(Math.max(counts.output + written / BYTES_PER_TOKEN, unseen)),
      },
      isEstimate: lacksInput || written > 0 || isCutShort,
      isUnfinished: isCutShort,
      model: this.model,
      cost: this.figures.get("cost"),
    };
  }

  private noteFigure(path: string, value: number): void {
    const [, inUsage, ofOllama] = FIGURE.exec(path) ?? [];
    const isOfIteration = inUsage?.startsWith(OF_ITERATION);
    const name = isOfIteration ? inUsage?.slice(OF_ITERATION.length) : (inUsage ?? ofOllama);
    if (!name || value <= 0 || this.figures.size > MOST_FIGURES) return;
    if (isOfIteration) this.sums.set(name, value + (this.sums.get(name) ?? 0));
    // Figures that come more than once are running totals.
    this.figures.set(name, Math.max(value, this.sums.get(name) ?? 0, this.figures.get(name) ?? 0));
    // Anthropic's first event counts a token or two, before the model has written anything.
    if (!OUTPUT_FIGURE.test(name) || path.startsWith("message.")) return;
    this.hasOutputFigure = true;
    this.isFigureNew = true;
  }
}

export function unseenOutput({ mostOutput }: Pick<Ask, "mostOutput">, unfinishedMs: number): number {
  return Math.ceil(Math.min((unfinishedMs / 1000) * TOKENS_PER_SECOND, mostOutput));
}

function countsOf(figure: (name: string) => number): Counts {
  const most = (...names: string[]): number => Math.max(...names.map(figure));
  const prompt =
    most("prompt_tokens", "input_tokens", "promptTokenCount", "prompt_eval_count") + figure("toolUsePromptTokenCount");
  const details = (name: string): number => most(`prompt_tokens_details.${name}`, `input_tokens_details.${name}`);
  const read = Math.max(details("cached_tokens"), most("cachedContentTokenCount", "prompt_cache_hit_tokens"));
  const cacheRead = Math.max(read, figure("cache_read_input_tokens"));
  const written = Math.max(details("cache_write_tokens"), figure("cache_creation_input_tokens"));
  const longCacheWrite = Math.min(written, figure("cache_creation.ephemeral_1h_input_tokens"));
  // Only Anthropic leaves the cache out of its figure for the input.
  const isCacheApart = figure("prompt_tokens") + read + details("cache_write_tokens") === 0;
  const input = isCacheApart ? prompt : Math.max(0, prompt - cacheRead - written);
  const output =
    most("completion_tokens", "output_tokens", "candidatesTokenCount", "eval_count") + figure("thoughtsTokenCount");
  // Some servers count reasoning only in the total.
  const rest = most("total_tokens", "totalTokenCount") - input - cacheRead - written;
  return { input, cacheRead, cacheWrite: written - longCacheWrite, longCacheWrite, output: Math.max(output, rest) };
}
