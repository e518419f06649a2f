import { lookup } from "node:dns/promises";
import ipaddr from "ipaddr.js";

/** A site that we will not connect to. */
export class PrivateAddress extends Error {
  override readonly name = "PrivateAddress";

  constructor(site: string) {
    super(`${site} is a private or loopback address, and is refused unless private_sites in config.toml lists it.`);
  }
}

/** Whether an IP address is one of the public internet's. IPv6 forms that carry an IPv4 address are judged by it. */
export function isPublic(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  if (parsed.kind() === "ipv4") return parsed.range() === "unicast";
  if (parsed.match(ipaddr.parseCIDR("64:ff9b::/96"))) return isPublic(parsed.toByteArray().slice(12).join("."));
  return parsed.range() === "unicast" && parsed.match(ipaddr.parseCIDR("2000::/3"));
}

export function hostOf(site: string): string {
  return site.replace(/:\d+$/, "").replace(/^\[(.*)\]$/, "$1");
}

function isLocalName(site: string): boolean {
  return /(^|\.)localhost$/.test(hostOf(site));
}

/** Throws for localhost or a private IP address. It makes no DNS lookup, which would itself leak the name. */
export function checkName(site: string, privateSites: string[]): void {
  const host = hostOf(site);
  const plainlyPrivate = isLocalName(site) || (ipaddr.isValid(host) && !isPublic(host));
  if (plainlyPrivate && !privateSites.includes(site)) throw new PrivateAddress(site);
}

async function resolveName(host: string): Promise<string[]> {
  const found = await lookup(host, { all: true }).catch(() => []);
  return found.sort((a, b) => a.family - b.family).map(({ address }) => address);
}

/** The allowed addresses of `site`. Connect to these, since a second lookup could give others (DNS rebinding). */
export async function checkedAddresses(site: string, privateSites: string[], resolve = resolveName): Promise<string[]> {
  checkName(site, privateSites);
  const host = hostOf(site);
  let addresses: string[];
  if (isLocalName(site)) addresses = ["127.0.0.1", "::1"];
  else if (ipaddr.isValid(host)) addresses = [host];
  else addresses = await resolve(host);
  if (addresses.length === 0) throw new Error(`The name ${host} could not be resolved.`);
  if (!addresses.every(isPublic) && !privateSites.includes(site)) throw new PrivateAddress(site);
  return addresses;
}
