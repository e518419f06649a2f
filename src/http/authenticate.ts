import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import type { Authenticated, Caller, Reader } from "./access.ts";
import { LIMITS, Problem } from "../contract/mod.ts";
import { inboxNames, ownerFilter } from "../policy/access.ts";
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

/** Gives the browser a login that stands for the token of this hash. */
export async function startLogin(http: Context, { access }: Services, hash: string, secure: boolean): Promise<void> {
  const id = await access.login(hash, http.req.header("user-agent"));
  setCookie(http, COOKIE, id, { httpOnly: true, sameSite: "Strict", secure, maxAge: LIMITS.loginDays * 86_400 });
}

/** What a request offers as proof of who sent it. */
interface Credential {
  find(): Promise<Caller | undefined>;
  whyRefused(): string | Promise<string>;
  isCookie?: true;
}

function credentialOf(http: Context, { access }: Services, takesTicket: boolean): Credential | null {
  const header = http.req.header("authorization");
  // Any other scheme is ignored: it may be a reverse proxy's own login, sent along with our cookie.
  const token = header && /^Bearer\s+(.+)$/i.exec(header)?.[1];
  if (token) return { find: () => access.byToken(token), whyRefused: () => access.whyRefused(token) };
  const ticket = takesTicket && !wantsJson(http) && http.req.query("ticket");
  if (ticket) {
    const { path } = http.req;
    const whyRefused = () => "The ticket is wrong, is for another stream, has expired or has been revoked.";
    return { find: () => access.byTicket(ticket, path), whyRefused };
  }
  const login = getCookie(http, COOKIE);
  if (!login) return null;
  return { find: () => access.byLogin(login), whyRefused: () => "The login has ended. Log in again.", isCookie: true };
}

/** Whether the client asks for a page of events, and not for their stream. */
export function wantsJson(http: Context): boolean {
  const accept = http.req.header("accept") ?? "";
  return accept.includes("application/json") && !accept.includes("text/event-stream");
}

export async function authenticate(http: Context, services: Services, takesTicket = false): Promise<Authenticated> {
  const credential = credentialOf(http, services, takesTicket);
  if (!credential) {
    throw unauthorized("Send Authorization: Bearer TOKEN. The admin token is in the state folder's token file.");
  }
  const caller = await credential.find();
  if (!caller) throw unauthorized(await credential.whyRefused());
  if (credential.isCookie && http.req.method !== "GET" && http.req.method !== "HEAD") requireOwnOrigin(http, services);
  return { ...caller, findAgain: credential.find };
}

/** Gives undefined for a request from this same process, which has no connection. */
export function pinConnection(http: Context): Disposable | undefined {
  return (http.env as Connection | undefined)?.pin();
}

/** The caller as a stream or a long poll knows it: by a check that can be repeated. */
export function readerOf(http: Context, caller: Authenticated): Reader {
  const person = ownerFilter(caller);
  return {
    holder: caller.user?.session_id ?? (person === null ? caller.id : `person ${person}`),
    isUser: caller.scope === "session",
    isAdmin: caller.scope === "admin",
    pin: () => pinConnection(http),
    async standing() {
      const now = await caller.findAgain();
      if (!now) return "revoked";
      return now.scope === caller.scope && String(inboxNames(now)) === String(inboxNames(caller)) ? "valid" : "changed";
    },
  };
}
