import * as v from "valibot";

export const Texts = v.pipe(v.array(v.string()), v.readonly());

export const VariableName = v.pipe(
  v.string(),
  v.regex(/^[A-Za-z_]\w*$/, "a variable's name is letters, digits and underscores"),
);
