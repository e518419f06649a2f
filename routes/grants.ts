import { Grant, pageOf, PageQuery } from "../src/contract/mod.ts";
import { route } from "../src/http/route.ts";
import { listSessionGrants } from "../src/engine/sessions/read.ts";
import { revokeGrant } from "../src/engine/sessions/update.ts";

export const grantRoutes = [
  route({
    method: "GET",
    path: "/v1/sessions/{id}/grants",
    name: "listGrants",
    summary: "List what has been allowed for the session",
    access: "session.read",
    query: PageQuery,
    reply: pageOf(Grant),
    handle: ({ services, params, query }) => listSessionGrants(services.engine, params.id, query),
  }),
  route({
    method: "DELETE",
    path: "/v1/sessions/{id}/grants/{grant_id}",
    name: "revokeGrant",
    summary: "Revoke a grant",
    access: "session.change",
    handle: ({ services, params, actor }) => revokeGrant(services.engine, params.id, params.grant_id, actor),
  }),
];
