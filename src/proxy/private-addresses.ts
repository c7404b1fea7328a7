import { ipVersion } from "./hosts.ts";

const RANGES = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.168.0.0/16 198.18.0.0/15 224.0.0.0/3 ::/96 64:ff9b:1::/48 fc00::/7 fe80::/9 ff00::/8`;

/** Loopback, link-local, private and multicast addresses, also when IPv6 wraps them. */
export function isPrivateAddress(address: string): boolean {
  const family = ipVersion(address);
  if (!family) return false;
  // Loaded only here, as it would slow the start of every open sandbox.
  const list = new (process.getBuiltinModule("node:net").BlockList)();
  for (const [network = "", bits] of RANGES.split(/\s+/).map((range) => range.split("/")))
    list.addSubnet(network, Number(bits), ipVersion(network));
  return list.check(address, family);
}
