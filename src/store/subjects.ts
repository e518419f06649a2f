/** The few columns on which access to a session or a request depends. */
import { sql } from "kysely";
import { compiled } from "./compiled.ts";
import { withLogs } from "./requests.ts";
import type { Db } from "./schema.ts";

const LOG_COLUMNS = ["logs.id as session_id", "logs.owner", "logs.confined", "logs.filed_by"] as const;

export const findSessionAccess = compiled((db, id: string) =>
  db.selectFrom("logs").select(LOG_COLUMNS).where("id", "=", id)
);

/** Those of the requests that are pending, with what decides whose yes counts. */
export function findPendingConsent(db: Db, ids: string[]) {
  // As an expression it has no index, which SQLite would otherwise prefer, and so walk all that is pending.
  const isPending = sql<boolean>`status || '' = 'pending'`;
  return withLogs(db).select([...LOG_COLUMNS, "prompters", "requests.id", "kind", "routing", "addressees", "votes"])
    .select(["requested_by", "requests.on_behalf_of"]).where("requests.id", "in", ids).where(isPending)
    .execute();
}

export const findRequestAccess = compiled((db, id: string) =>
  withLogs(db).select([...LOG_COLUMNS, "requests.addressees"]).where("requests.id", "=", id)
);
