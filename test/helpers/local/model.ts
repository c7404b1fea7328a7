// The scripted tool's models. They run in the test, so that a script is a plain function.

export interface ModelRequest {
  readonly model: string;
  readonly agent?: string;
  readonly prompt: string;
  /** The conversation's earlier prompts. */
  readonly history: readonly string[];
  /** Container paths. */
  readonly files: readonly string[];
  /** The output of this turn's shell commands so far. */
  readonly toolResults: readonly string[];
}

export type Reply =
  /** Ends the turn. */
  | { readonly text: string }
  /** Runs in the sandbox, and the model is asked again. */
  | { readonly shell: string }
  /** The turn fails. */
  | {
      readonly error: string;
      readonly exitCode?: number;
      readonly lacksModel?: boolean;
      readonly status?: number;
      readonly retryAfterMs?: number;
    }
  /** The provider fails, and is asked again after the delay. */
  | { readonly retry: string; readonly delayMs: number };

/** A promise that never resolves is a silent agent. */
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

/** The available models, with US dollars for a million tokens, or null for no known price. The first is the default. */
export type Prices = Record<string, number | null>;

export const TOKENS_PER_REQUEST = 110;

/** Runs a prompt of the form `run: COMMAND` in the shell, and answers with the output. */
export function obey({ prompt, toolResults, model }: ModelRequest): Reply {
  const command = /^run: (.*)/ms.exec(prompt)?.[1];
  if (command && toolResults.length === 0) return { shell: command };
  return { text: command ? `Output: ${toolResults.join("")}` : `Answer from ${model}` };
}

export class ScriptedModels implements Disposable {
  prices: Prices = { "scripted/main": null, "scripted/other": null };
  readonly requests: ModelRequest[] = [];
  private readonly server;

  constructor(script: Script) {
    this.server = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      idleTimeout: 0,
      fetch: async (request) => {
        if (request.method === "GET") return Response.json(this.prices);
        const asked = (await request.json()) as ModelRequest;
        this.requests.push(asked);
        return Response.json(await script(asked));
      },
    });
  }

  get url(): string {
    return this.server.url.href;
  }

  [Symbol.dispose](): void {
    void this.server.stop(true);
  }
}

/** Runs one command, and then answers. */
export function work({ toolResults, model }: ModelRequest, shell: string): Reply {
  return toolResults.length === 0 ? { shell } : { text: `Done by ${model}` };
}

export function silence(): Promise<never> {
  return new Promise(() => {});
}
