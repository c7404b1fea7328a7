// What a session says about its model, each thing once.

import { modelName } from "../../../opencode/model-choice.ts";
import { nameList } from "../../../support/text.ts";
import type { Notice } from "../../../tools/turn.ts";
import { findModelServers } from "../providers/model-servers.ts";
import type { SessionConfig } from "../session-config.ts";
import type { ChosenModel } from "./choose.ts";
import { isLocalUrl } from "./local-servers.ts";
import { findSmallContext } from "./ollama-context.ts";
import type { SideModel } from "./side-models.ts";

const REASONS: Readonly<Record<ChosenModel["chosenBy"], string>> = {
  flag: "",
  conversation: ", as before in this conversation",
  config: ", from the OpenCode config",
  "recent use": ", which you last picked in OpenCode",
};

export class ModelNotices {
  private readonly named = new Set<string>();
  private hasOpened = false;

  constructor(
    private readonly session: SessionConfig,
    private readonly replaced: readonly SideModel[],
    /** Nobody chose the model: it was found running. */
    private readonly wasFound: boolean,
  ) {}

  /** Asks the model's server, so call it only once that port is approved. */
  async opening(model: ChosenModel | undefined): Promise<Notice[]> {
    const line = model ? this.once(modelName(model), this.reasonFor(model)) : [];
    if (this.hasOpened) return line;
    this.hasOpened = true;
    return [...line, ...this.sideModels(), ...(await this.smallContext())];
  }

  /** For the model that OpenCode has really asked. */
  used(name: string): Notice[] {
    return this.once(name, ", picked by OpenCode");
  }

  /** For a turn that has ended. Only our plugin sees what OpenCode picks, and the user can switch plugins off. */
  closing(): Notice[] {
    return this.named.size === 0 ? this.once("not known", ", as OpenCode picked it without saying which") : [];
  }

  private reasonFor({ chosenBy }: ChosenModel): string {
    return this.wasFound ? ", found on this machine (--model chooses another)" : REASONS[chosenBy];
  }

  private once(name: string, reason: string): Notice[] {
    if (this.named.has(name)) return [];
    this.named.add(name);
    return [{ kind: "notice", message: `Model: ${name}${reason}` }];
  }

  private sideModels(): Notice[] {
    if (this.replaced.length === 0) return [];
    const names = nameList([...new Set(this.replaced.map(({ name }) => name))]);
    const setting = "tool_configuration.opencode.hosted_side_models in ~/.patchlab/configuration.yaml";
    const message = `Titles and summaries stay with this local model. To send them to ${names}, set ${setting}`;
    return [{ kind: "notice", message }];
  }

  private async smallContext(): Promise<Notice[]> {
    const { model, modelUrl } = this.session;
    if (!model || !modelUrl || !isLocalUrl(modelUrl)) return [];
    // The repository must not make this machine call an address of its choosing.
    const isPermitted = findModelServers(this.session).some(({ origin }) => origin === new URL(modelUrl).origin);
    const found = isPermitted ? await findSmallContext(modelUrl, model.id) : undefined;
    return found ? [{ kind: "warning", message: `${found.problem}\n  ${found.fix}` }] : [];
  }
}
