import { CreatedToken, NewToken, pageOf, PageQuery, Token } from "../src/contract/mod.ts";
import { finishDepartures } from "../src/engine/sessions/departures.ts";
import { checkServers } from "../src/gateway/tokens.ts";
import { route } from "../src/http/route.ts";

export const tokenRoutes = [
  route({
    method: "POST",
    path: "/v1/tokens",
    name: "createToken",
    summary: "Make a token, which is shown this once",
    access: "member",
    body: NewToken,
    verbatim: ["person", "tools", "servers", "callback_prefix"],
    reply: CreatedToken,
    status: 201,
    handle({ services, body, caller }) {
      checkServers(services.config.mcp, body, caller);
      return services.access.createToken(body, caller);
    },
  }),
  route({
    method: "GET",
    path: "/v1/tokens",
    name: "listTokens",
    summary: "List the tokens that have been made",
    access: "member",
    query: PageQuery,
    reply: pageOf(Token),
    handle: ({ services, query, caller }) => services.access.listTokens(query, caller),
  }),
  route({
    method: "POST",
    path: "/v1/tokens/{id}/rotate",
    name: "rotateToken",
    summary: "Give a token a new secret, which is shown this once, and end the old one and its logins",
    access: "member",
    reply: CreatedToken,
    handle: ({ services, params, caller }) => services.access.rotateToken(params.id, caller),
  }),
  route({
    method: "DELETE",
    path: "/v1/tokens/{id}",
    name: "revokeToken",
    summary: "Revoke a token and its logins, and end its turns and requests",
    access: "member",
    async handle({ services, params, caller }) {
      await services.access.revokeToken(params.id, caller);
      await finishDepartures(services.engine);
    },
  }),
];
