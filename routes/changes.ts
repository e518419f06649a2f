import { ChangePage, ChangesQuery, Revert } from "../src/contract/mod.ts";
import { route } from "../src/http/route.ts";

const load = (): Promise<typeof import("../src/engine/sessions/changes.ts")> =>
  import("../src/engine/sessions/changes.ts");

export const changeRoutes = [
  route({
    method: "GET",
    path: "/v1/sessions/{id}/changes",
    name: "listChanges",
    summary: "List the files that a session or one of its turns has changed, with their diffs",
    access: "session.read",
    query: ChangesQuery,
    reply: ChangePage,
    handle: async ({ services, params, query }) => await (await load()).listChanges(services.engine, params.id, query),
  }),
  route({
    method: "POST",
    path: "/v1/sessions/{id}/turns/{turn_id}/revert",
    name: "revertTurn",
    summary: "Put back the files that a turn changed, all or none, and tell the model",
    access: "session.change",
    reply: Revert,
    handle: async ({ services, params, actor }) =>
      await (await load()).revertTurn(services.engine, params.id, params.turn_id, actor),
  }),
];
