import * as v from "valibot";
import { spellModel } from "./model-choice.ts";

/** OpenCode 2's other way to write `provider/model#variant`. */
export const ModelObject = v.pipe(
  v.object({ providerID: v.string(), model: v.string(), variant: v.optional(v.string()) }),
  v.transform(({ providerID, model, variant }) => spellModel({ provider: providerID, id: model, variant })),
);
