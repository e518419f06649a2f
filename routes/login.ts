import { deleteCookie, getCookie } from "hono/cookie";
import { BrowserLogin, Login, LoginQuery, pageOf } from "../src/contract/mod.ts";
import { COOKIE, requireOwnOrigin, startLogin, unauthorized } from "../src/http/authenticate.ts";
import { forbidden } from "../src/http/authorize.ts";
import { endLogin, listLogins } from "../src/http/logins.ts";
import { route } from "../src/http/route.ts";

export const loginRoutes = [
  route({
    method: "POST",
    path: "/v1/login",
    name: "login",
    summary: "Exchange a token or an invite for a login cookie, which EventSource can carry",
    access: "anyone",
    body: Login,
    verbatim: "all",
    async handle({ services, http, body }) {
      const origin = http.req.header("origin");
      if (origin) requireOwnOrigin(http, services);
      const token = body.token.trim();
      const { access } = services;
      const caller = access.spendLoginCode(token) ?? await access.spendInvite(token) ?? await access.byToken(token);
      if (!caller) throw unauthorized(await access.whyRefused(token));
      if (caller.scope === "gateway") throw forbidden("A token of scope gateway reaches only /mcp.");
      if (caller.scope === "session") throw forbidden("A token of scope session reaches only its session.");
      const secure = origin?.startsWith("https:") || http.req.header("x-forwarded-proto") === "https";
      await startLogin(http, services, caller.hash, secure);
    },
  }),
  route({
    method: "POST",
    path: "/v1/logout",
    name: "logout",
    summary: "End the login of the cookie",
    access: "token",
    async handle({ services, http }) {
      const login = getCookie(http, COOKIE);
      if (login) await services.access.logout(login);
      deleteCookie(http, COOKIE);
    },
  }),
  route({
    method: "GET",
    path: "/v1/logins",
    name: "listLogins",
    summary: "List the browsers that are logged in: a member's own, or for an admin everybody's",
    access: "member",
    query: LoginQuery,
    reply: pageOf(BrowserLogin),
    handle: ({ services, query, caller }) => listLogins(services, query, caller),
  }),
  route({
    method: "DELETE",
    path: "/v1/logins/{id}",
    name: "endLogin",
    summary: "End a login, with its tickets and its push subscription",
    access: "member",
    handle: ({ services, params, caller }) => endLogin(services, params.id, caller),
  }),
];
