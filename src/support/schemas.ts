import * as v from "valibot";

export const Texts = v.pipe(v.array(v.string()), v.readonly());

export const VariableName = v.pipe(
  v.string(),
  v.regex(/^[A-Za-z_]\w*$/, "a variable's name is letters, digits and underscores"),
);

export const Port = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65535));

/** What a schema yields, with nothing in it that can be assigned to. */
export type Parsed<Schema extends v.GenericSchema> = DeepReadonly<v.InferOutput<Schema>>;

type DeepReadonly<T> = unknown extends T ? T : { readonly [Key in keyof T]: DeepReadonly<T[Key]> };
