import { z } from "zod";

const LABEL = /^(?!-)[a-z0-9_-]{1,63}(?<!-)$/;
/** More than any host and port have. A longer one is not parsed, since that takes quadratic time outside ASCII. */
const HOST_CHARS = 300;

/** A URL's `host:port`, with the port spelt out. */
export function siteOf({ hostname, port, protocol }: URL): string {
  return `${hostname.replace(/\.$/, "")}:${port || (protocol === "http:" ? 80 : 443)}`;
}

/**
 * A site as lower-cased `host:port`, from a host name, `host:port` or a URL. The port defaults to 443. A site is one
 * exact name, because that is what a person can judge: wildcards and IP addresses are refused.
 */
export function parseSite(text: string): string {
  const refusal = (why: string): Error => new Error(`${JSON.stringify(text.slice(0, 300))} is not a site name: ${why}`);
  const given = text.trim();
  const [authority] = given.replace(/^(\w+:\/)?\/*/, "").split(/[/?#]/, 1);
  const url = /[\s\\]/.test(given) || authority!.length > HOST_CHARS
    ? null
    : URL.parse(/^\w+:\/\//.test(given) ? given : `https://${given}`);
  if (url?.hostname.includes("*")) throw refusal("wildcards are not allowed, so name each site");
  if (url && /^\[|^[\d.]+$/.test(url.hostname)) throw refusal("give a host name, not an IP address");
  const host = url?.hostname.replace(/\.$/, "") ?? "";
  const named = host.length <= 253 && host.split(".").every((label) => LABEL.test(label));
  if (!url || !named || !/^https?:$/.test(url.protocol) || url.port === "0" || url.username || url.password) {
    throw refusal("write it like example.com or example.com:8443");
  }
  return siteOf(url);
}

/** Text that `parseSite` takes, turned into what it gives. */
export const Site = z.string().transform((text, context) => {
  try {
    return parseSite(text);
  } catch (error) {
    context.issues.push({ code: "custom", input: text, message: (error as Error).message });
    return z.NEVER;
  }
});
