import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { LIMITS, Login } from "../src/contract/mod.ts";
import { COOKIE, requireOwnOrigin, unauthorized } from "../src/http/authenticate.ts";
import { forbidden } from "../src/http/authorize.ts";
import { route } from "../src/http/route.ts";

export const loginRoutes = [
  route({
    method: "POST",
    path: "/v1/login",
    name: "login",
    summary: "Exchange a token for a login cookie, which EventSource can carry",
    access: "anyone",
    body: Login,
    verbatim: "all",
    async handle({ services, http, body }) {
      const origin = http.req.header("origin");
      if (origin) requireOwnOrigin(http, services);
      const token = body.token.trim();
      const caller = services.access.spendLoginCode(token) ?? await services.access.byToken(token);
      if (!caller) throw unauthorized("The token is wrong or has been revoked.");
      if (caller.scope === "gateway") throw forbidden("A token of scope gateway reaches only /mcp.");
      setCookie(http, COOKIE, await services.access.login(caller), {
        httpOnly: true,
        sameSite: "Strict",
        secure: origin?.startsWith("https:") || http.req.header("x-forwarded-proto") === "https",
        maxAge: LIMITS.loginDays * 86_400,
      });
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
];
