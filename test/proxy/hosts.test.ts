import { expect, test } from "bun:test";
import fc from "fast-check";
import { isAllowed, normalHostRule } from "../../src/proxy/hosts.ts";
import { isMachineLocal, isPrivateAddress } from "../../src/proxy/private-addresses.ts";

test.each([
  ["example.com", "example.com", 443, true],
  ["example.com", "example.com", 22, false],
  ["example.com", "www.example.com", 443, false],
  ["Example.COM.:22", "example.com", 22, true],
  ["example.com:22", "example.com", 443, false],
  ["*.example.com", "a.b.example.com", 80, true],
  ["*.example.com", "example.com", 80, false],
  ["*.example.com", "badexample.com", 80, false],
  ["bücher.example", "xn--bcher-kva.example", 443, true],
])("%s, for %s:%d", (rule, host, port, expected) => {
  expect(isAllowed([rule], { host, port })).toBe(expected);
});

test("text that names no host is no rule", () => {
  const texts = ["", "*", "*.", "a.*.com", "https://a.com", "a.com/x", "a b", "a.com:0", "a.com:65536", "*.10.0.0.1"];
  expect(texts.filter(normalHostRule)).toEqual([]);
});

test("a rule's normal form is its own", () => {
  const part = fc.constantFrom("a", "Z", "ü", "0", "1", "x", ".", ":", "*.", "[", "]", "-", "80");
  fc.assert(
    fc.property(fc.string({ unit: part }), (text) => {
      const rule = normalHostRule(text);
      return rule === undefined || normalHostRule(rule) === rule;
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test("private addresses are known in both families", () => {
  const internal = ["127.0.0.1", "10.1.2.3", "172.17.0.1", "169.254.0.1", "::1", "fd00::1", "::ffff:192.168.0.1"];
  expect([...internal, "203.0.113.7", "198.18.0.5", "2001:db8::1", "example.com"].filter(isPrivateAddress)).toEqual(
    internal,
  );
  expect(internal.filter(isMachineLocal)).toEqual(["127.0.0.1", "169.254.0.1", "::1"]);
});
