import type { App } from "../../sandbox/app.ts";
import type { CreateOptions } from "../../sandbox/spec/resolve.ts";
import { resolveSpec } from "../../sandbox/spec/resolve.ts";
import type { SandboxSpec } from "../../sandbox/spec/spec.ts";
import { NO_EVENTS } from "../../support/events.ts";

/** One spec for each tool that the tasks use, each resolved once. */
export class ToolSpecs {
  private readonly specs = new Map<string, SandboxSpec>();

  private constructor(
    private readonly app: App,
    private readonly options: CreateOptions,
    readonly usual: SandboxSpec,
  ) {}

  static async resolve(app: App, options: CreateOptions): Promise<ToolSpecs> {
    return new ToolSpecs(app, options, await resolveSpec(app, options));
  }

  async of(tool: string | undefined): Promise<SandboxSpec> {
    if (tool === undefined || tool === this.usual.tool.name) return this.usual;
    // All that there is to say of the repository has been said. Packs are for the usual tool.
    const spec =
      this.specs.get(tool) ??
      (await resolveSpec({ ...this.app, events: NO_EVENTS }, { ...this.options, tool, packs: [] }));
    this.specs.set(tool, spec);
    return spec;
  }
}
