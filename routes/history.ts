import { HistoryItem, HistoryQuery, pageOf } from "../src/contract/mod.ts";
import { route } from "../src/http/route.ts";
import { listHistory } from "../src/http/history.ts";

export const historyRoute = route({
  method: "GET",
  path: "/v1/history",
  name: "listHistory",
  summary: "List what was decided and how it ended, the last decided first; a person gets what they can or could see",
  access: "inbox",
  query: HistoryQuery,
  reply: pageOf(HistoryItem),
  handle: ({ services, query, caller }) => listHistory(services.store, query, caller),
});
