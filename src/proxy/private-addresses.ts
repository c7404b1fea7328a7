import { ipVersion } from "./hosts.ts";

const MACHINE_LOCAL = "0.0.0.0/8 127.0.0.0/8 169.254.0.0/16 ::/96 fe80::/9 fd00:ec2::/32";
// Without 198.18.0.0/15: the "fake IP" resolvers of VPN and proxy programs give it for every public name.
const PRIVATE = `${MACHINE_LOCAL} 10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 224.0.0.0/3
  64:ff9b:1::/48 fc00::/7 ff00::/8`;

/** Loopback, link-local, private and multicast addresses, also when IPv6 wraps them. */
export function isPrivateAddress(address: string): boolean {
  return isInRanges(address, PRIVATE);
}

/** Loopback, and the link on which a cloud gives a machine its own credentials. */
export function isMachineLocal(address: string): boolean {
  return isInRanges(address, MACHINE_LOCAL);
}

function isInRanges(address: string, ranges: string): boolean {
  const family = ipVersion(address);
  if (!family) return false;
  // Loaded only here, as it would slow the start of every open sandbox.
  const list = new (process.getBuiltinModule("node:net").BlockList)();
  for (const [network = "", bits] of ranges.split(/\s+/).map((range) => range.split("/")))
    list.addSubnet(network, Number(bits), ipVersion(network));
  return list.check(address, family);
}
