/** The few columns on which access to a session or a request depends. */
import { compiled } from "./compiled.ts";
import { withSessions } from "./requests.ts";

const SESSION_COLUMNS = ["sessions.owner", "sessions.confined", "sessions.filed_by"] as const;

export const findSessionAccess = compiled((db, id: string) =>
  db.selectFrom("sessions").select(SESSION_COLUMNS).where("id", "=", id)
);

export const findRequestAccess = compiled((db, id: string) =>
  withSessions(db).select([...SESSION_COLUMNS, "requests.addressees"]).where("requests.id", "=", id)
);
