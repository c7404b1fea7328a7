// HTML in which any value is text, unless `html` made it.

export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

/** Controls, and what has no shape of its own, such as a change of direction. The joints of an emoji are let be. */
const UNSEEN = /[^\P{Cc}\t\n]|[\p{Zl}\p{Zp}]|(?!(?<=\p{Extended_Pictographic}\uFE0F?)(?:\uFE0F|\u200D))\p{DI}/gu;

export function html(parts: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return new Markup(parts.map((part, index) => part + render(values[index])).join(""));
}

function render(content: Content): string {
  if (typeof content === "number") return String(content);
  if (!content) return "";
  if (content instanceof Markup) return content.text;
  return typeof content === "string" ? Bun.escapeHTML(content).replace(UNSEEN, spell) : content.map(render).join("");
}

/** Left as they are, these could hide code from its reviewer. */
function spell(character: string): string {
  return `<mark>U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}</mark>`;
}
