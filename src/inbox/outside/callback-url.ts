/** Where a token may have the server call it back. URLs are compared and stored as they are parsed, and so as sent. */
import { unescape } from "node:querystring";
import { invalid, LIMITS } from "../../contract/mod.ts";

function parse(field: string, text: string): URL {
  const url = URL.parse(text);
  if (!url || !["http:", "https:"].includes(url.protocol)) throw invalid(field, "must be an http or https URL");
  if (url.username || url.password) throw invalid(field, "cannot have a user name or a password");
  if (url.href.includes("#")) throw invalid(field, "cannot have a #fragment");
  if (url.href.length > LIMITS.callbackUrlChars) {
    throw invalid(field, `is over the limit of ${LIMITS.callbackUrlChars} characters, once it is percent-encoded`);
  }
  return url;
}

export function checkedCallbackPrefix(text: string): string {
  const { href } = parse("callback_prefix", text);
  if (href.includes("?")) throw invalid("callback_prefix", "cannot have a query. A callback_url under it can");
  return href;
}

/** Parsing resolves `..` and `%2e%2e`, but a receiver or its proxy may also find one in `..%2f`, `%252e.` or `..;`. */
function mayClimb(path: string): boolean {
  const decoded = unescape(path);
  return decoded === path ? /(^|[/\\])[\s\p{Cc}]*\.[\s\p{Cc}]*\./u.test(path) : mayClimb(decoded);
}

export function checkedCallbackUrl(text: string, prefix: string | null | undefined): string {
  if (!prefix) {
    throw invalid("callback_url", "needs a token with a callback_prefix, and this one has none. An admin can make one");
  }
  const url = parse("callback_url", text);
  const { origin, pathname } = new URL(prefix);
  const folder = pathname.endsWith("/") ? pathname : `${pathname}/`;
  const isInFolder = url.pathname.startsWith(folder) && !mayClimb(url.pathname.slice(folder.length));
  if (url.origin === origin && (url.pathname === pathname || isInFolder)) return url.href;
  throw invalid("callback_url", `must be under this token's callback_prefix, ${prefix}`);
}
