// Reads the JUnit report that `bun test` writes.
import { XML } from "bun";

export interface TestResult {
  readonly file: string;
  /** With the groups that hold it, outermost first. */
  readonly name: string;
  readonly outcome: "passed" | "failed" | "skipped";
  /** The error and its stack, if it failed. */
  readonly error: string;
}

export function parseReport(xml: string): TestResult[] {
  const files = childrenOf(XML.parse(xml, { compact: false }), "testsuite");
  return files.flatMap((file) => resultsIn(file, []));
}

function resultsIn(suite: XML.Node, groups: readonly string[]): TestResult[] {
  return [
    ...childrenOf(suite, "testcase").map((test) => resultOf(test, groups)),
    ...childrenOf(suite, "testsuite").flatMap((group) => resultsIn(group, [...groups, group.attributes.name ?? ""])),
  ];
}

function resultOf(test: XML.Node, groups: readonly string[]): TestResult {
  const { file = "", name = "" } = test.attributes;
  const known = { file, name: [...groups, name].join(" > ") };
  const [failure] = childrenOf(test, "failure");
  if (!failure) return { ...known, outcome: childrenOf(test, "skipped").length > 0 ? "skipped" : "passed", error: "" };
  // A timeout has a message and no stack.
  const error = failure.children.filter((child) => typeof child === "string").join("") || failure.attributes.message;
  return { ...known, outcome: "failed", error: error?.trim() ?? "" };
}

function childrenOf(node: XML.Node, name: string): XML.Node[] {
  return node.children.filter(
    (child): child is XML.Node => typeof child === "object" && "name" in child && child.name === name,
  );
}
