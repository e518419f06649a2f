import type { Context } from "hono";
import { getCookie } from "hono/cookie";
import type { Caller, Reader } from "./access.ts";
import { Problem } from "../contract/mod.ts";
import type { Connection } from "./listener.ts";
import type { Services } from "./route.ts";

export const COOKIE = "holdpoint";

export function unauthorized(detail: string): Problem {
  return new Problem(401, "unauthorized", detail);
}

/** Guards against CSRF: a browser also sends the cookie with requests made by other origins of the same site. */
export function requireOwnOrigin(http: Context, { config }: Services): void {
  const origin = http.req.header("origin") ?? "";
  const host = URL.parse(origin)?.host;
  const ownHosts = [http.req.header("host"), http.req.header("x-forwarded-host"), new URL(http.req.url).host];
  if ((host && ownHosts.includes(host)) || config.allowed_origins.includes(origin)) return;
  const detail = "A write by cookie must have this server's Origin, or one from allowed_origins in config.toml.";
  throw new Problem(403, "bad_origin", detail);
}

export async function authenticate(http: Context, services: Services): Promise<Caller> {
  const header = http.req.header("authorization");
  // Any other scheme is ignored: it may be a reverse proxy's own login, sent along with our cookie.
  const token = header && /^Bearer\s+(.+)$/i.exec(header)?.[1];
  if (token) {
    const caller = await services.access.byToken(token);
    if (!caller) throw unauthorized("The token is wrong or has been revoked.");
    return caller;
  }
  const login = getCookie(http, COOKIE);
  if (!login) {
    throw unauthorized("Send Authorization: Bearer TOKEN. The admin token is in the state folder's token file.");
  }
  const caller = await services.access.byLogin(login);
  if (!caller) throw unauthorized("The login has ended. Log in again.");
  if (http.req.method !== "GET" && http.req.method !== "HEAD") requireOwnOrigin(http, services);
  return caller;
}

/** Gives undefined for a request from this same process, which has no connection. */
export function pinConnection(http: Context): Disposable | undefined {
  return (http.env as Connection | undefined)?.pin();
}

/** The caller as a stream or a long poll knows it: by a check that can be repeated. */
export function readerOf(http: Context, { access }: Services, { id, hash, scope }: Caller): Reader {
  const login = /^Bearer\s/i.test(http.req.header("authorization") ?? "") ? undefined : getCookie(http, COOKIE);
  return {
    tokenId: id,
    isAdmin: scope === "admin",
    pin: () => pinConnection(http),
    isAuthorized: async () => Boolean(await (login ? access.byLogin(login) : access.byHash(hash))),
  };
}
