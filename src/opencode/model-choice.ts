import * as v from "valibot";

export interface ModelChoice {
  /** `provider/model`, where the model's id may hold further slashes and colons. */
  readonly model: string;
  /** The reasoning effort. Left out, the provider decides. */
  readonly variant?: string;
}

/** OpenCode 2's other way to write `provider/model#variant`. */
export const ModelObject = v.pipe(
  v.object({ providerID: v.string(), model: v.string(), variant: v.optional(v.string()) }),
  v.transform(({ providerID, model, variant }) => joinVariant({ model: `${providerID}/${model}`, variant })),
);

/** Splits `provider/model#variant`. */
export function splitVariant(text: string): ModelChoice {
  const [, model = text, variant] = /^(.+)#([^#]*)$/.exec(text) ?? [];
  return variant ? { model, variant } : { model };
}

export function joinVariant({ model, variant }: ModelChoice): string {
  return variant ? `${model}#${variant}` : model;
}

export function splitProvider(model: string): [provider: string, id: string] {
  const [provider = "", ...rest] = model.split("/");
  return [provider, rest.join("/")];
}
