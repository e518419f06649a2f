import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import { LIMITS, LoginMethods, Problem } from "../src/contract/mod.ts";
import { startLogin } from "../src/http/authenticate.ts";
import { admit } from "../src/http/company/admit.ts";
import type { Issuer } from "../src/http/company/issuer.ts";
import { refusal, refusalPage } from "../src/http/company/refusal.ts";
import { type Input, route } from "../src/http/route.ts";

/** A view of the page. It is only ever put after the `#` of our own address, so it can lead to no other site. */
const VIEW = /^\/?#(\/[\w/-]{0,200})$/;

const isHttps = ({ publicUrl }: Issuer): boolean => publicUrl.startsWith("https:");

/**
 * An attempt is kept by the browser that began it, so no other browser can finish it, and any server of a cluster can.
 * The cookie is Lax, since it must come along from the issuer's site. Its prefix keeps other hosts from setting it.
 */
function attemptCookie(issuer: Issuer, state: string): [string, CookieOptions] {
  const secure = isHttps(issuer);
  const name = `${secure ? "__Host-" : ""}holdpoint-attempt-${state.slice(0, 16)}`;
  return [name, { httpOnly: true, sameSite: "Lax", secure, path: "/" }];
}

async function begin(issuer: Issuer, http: Context): Promise<string> {
  const { url, attempt: { state, nonce, verifier } } = await issuer.begin();
  const view = VIEW.exec(http.req.query("return") ?? "")?.[1] ?? "";
  const [name, options] = attemptCookie(issuer, state);
  setCookie(http, name, [state, nonce, verifier, view].join("."), { ...options, maxAge: LIMITS.loginLinkMinutes * 60 });
  return url;
}

async function finish(issuer: Issuer, http: Context, { services }: Input): Promise<string> {
  const given = http.req.query("state") ?? "";
  const [name, options] = attemptCookie(issuer, given);
  const [state, nonce, verifier, view] = (/^[\w-]+$/.test(given) && getCookie(http, name) || "").split(".");
  if (state !== given || !nonce || !verifier) {
    throw refusal("This login has the wrong state: it began in another browser, or too long ago. Log in again.", 400);
  }
  const claims = await issuer.finish(new URL(http.req.url).search, { state, nonce, verifier });
  await startLogin(http, services, await admit(services, issuer.settings, claims), isHttps(issuer));
  deleteCookie(http, name, options);
  // A browser holds the Strict cookie back from this redirect. The page needs none, and its own requests carry it.
  return `${issuer.publicUrl}/${view ? `#${view}` : ""}`;
}

/** A person reads these replies, so a refusal is a page. */
function redirectAfter(step: typeof finish): (input: Input) => Promise<Response> {
  return async (input) => {
    const { services: { issuer, log, engine }, http } = input;
    try {
      if (!issuer) throw refusal("This server has no company login.", 404);
      http.header("Cache-Control", "no-store");
      return http.redirect(await step(issuer, http, input));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const why = engine.redactor.redact(error.message);
      if (issuer) log("warn", "a company login was refused", { why });
      return await refusalPage(refusal(why, error.status));
    }
  };
}

export const companyLoginRoutes = [
  route({
    method: "GET",
    path: "/auth/methods",
    name: "getLoginMethods",
    summary: "Learn whether there is a company login",
    access: "anyone",
    reply: LoginMethods,
    handle: ({ services: { issuer } }) => ({ company_login_url: issuer && `${issuer.publicUrl}/auth/login` }),
  }),
  route({ method: "GET", path: "/auth/login", name: "companyLogin", access: "anyone", handle: redirectAfter(begin) }),
  route({
    method: "GET",
    path: "/auth/callback",
    name: "companyLogin",
    access: "anyone",
    handle: redirectAfter(finish),
  }),
];
