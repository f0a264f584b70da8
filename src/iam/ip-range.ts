import type { Truth } from "../model/truth.ts";

/** Whether an IPv4 or IPv6 address lies in a CIDR range. Unknown if either is malformed. */
export function inAddressRange(range: string, address: string): Truth {
  const [base = "", length] = range.split("/");
  const [network, host] = [bitsOf(base), bitsOf(address)];
  if (!network || !host) return undefined;
  return network.length === host.length && host.startsWith(network.slice(0, Number(length ?? host.length)));
}

function bitsOf(address: string): string | undefined {
  if (/^\d{1,3}(\.\d{1,3}){3}$/.test(address)) return binary(address.split("."), 10, 8);
  if (!/^[\da-f]*:[\da-f:]+$/i.test(address)) return undefined;
  const [head = "", tail = ""] = address
    .split("::")
    .map((half) => binary(half.split(":").filter(Boolean), 16, 16));
  return head.padEnd(128 - tail.length, "0") + tail;
}

function binary(groups: string[], radix: number, width: number): string {
  return groups.map((group) => Number.parseInt(group, radix).toString(2).padStart(width, "0")).join("");
}
