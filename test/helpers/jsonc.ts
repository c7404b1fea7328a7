import fc from "fast-check";

export const KEYS = ["a", "b", "ü", "with space", "constructor"];

const gap = fc
  .array(fc.constantFrom(" ", "\t", "\n", "\n  ", "/* , } */", '// "x": {,\n'), { maxLength: 3 })
  .map((parts) => parts.join(""));

const plainValue = fc.constantFrom("1", '"// not a comment"', "[1, 2,]", "{}", '{ "x": null }', "{env:PORT}");
const plainMembers = fc.array(fc.tuple(fc.constantFrom(...KEYS), plainValue), { minLength: 1, maxLength: 4 });

/** An object of the given `[key, value text]` members, spaced and commented in every way that JSONC allows. */
export function jsoncObject(members: fc.Arbitrary<[string, string][]> = plainMembers) {
  return fc.tuple(members, fc.infiniteStream(gap), fc.boolean()).map(([pairs, gaps, trailingComma]) => {
    const next = () => gaps.next().value;
    const list = pairs.map(([key, value]) => `${next()}${JSON.stringify(key)}${next()}:${next()}${value}${next()}`);
    return `{${list.join(",")}${trailingComma ? `,${next()}` : ""}}`;
  });
}

/** A whole file around such an object, with or without a BOM and CRLF. */
export function jsoncText(object = jsoncObject()) {
  return fc
    .tuple(fc.constantFrom("", "\uFEFF"), gap, object, gap, fc.constantFrom("\n", "\r\n"))
    .map(([bom, lead, body, tail, lineEnd]) => (bom + lead + body + tail).replaceAll("\n", lineEnd));
}
