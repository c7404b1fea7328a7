// Reads and writes `provider/model#variant`. The meter plugin is built from this too, so it imports nothing.

export interface Model {
  readonly provider: string;
  /** May hold further slashes, and colons. */
  readonly id: string;
  /** The reasoning effort. Left out, the provider decides. */
  readonly variant?: string;
}

/** A model as an agent's config holds it. */
export interface ModelChoice {
  /** `provider/model`, or a placeholder such as `{env:MODEL}`. */
  readonly model: string;
  readonly variant?: string;
}

/** Takes any text: a part that is missing comes out empty. */
export function parseModel(text: string): Model {
  const { model, variant } = splitVariant(text);
  const [provider = "", ...rest] = model.split("/");
  return { provider, id: rest.join("/"), variant };
}

export function isModel(text: string): boolean {
  const model = parseModel(text);
  return model.provider !== "" && model.id !== "" && spellModel(model) === text;
}

/** Without the variant. */
export function modelName({ provider, id }: Model): string {
  return `${provider}/${id}`;
}

export function spellModel(model: Model): string {
  return joinVariant({ model: modelName(model), variant: model.variant });
}

export function splitVariant(text: string): ModelChoice {
  const [, model = text, variant] = /^([^#]+)#(.*)$/s.exec(text) ?? [];
  return variant ? { model, variant } : { model };
}

export function joinVariant({ model, variant }: ModelChoice): string {
  return variant ? `${model}#${variant}` : model;
}
