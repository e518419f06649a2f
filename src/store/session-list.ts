import { type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import { invalid, LIMITS, type Page, type SessionQuery } from "../contract/mod.ts";
import { letOthersRun } from "../support/pace.ts";
import type { SessionRow } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";
import { sessionsWithLogs } from "./sessions.ts";
import type { Store } from "./store.ts";

/** A session's place in either order of the list. */
type Place = Pick<SessionRow, "id" | "updated_at">;
type Places = SelectQueryBuilder<Tables, "sessions" | "logs", Place>;

/** Text as it is searched. The two databases fold case differently, and SQLite only that of ASCII. */
function searchable(text: string | null): string {
  return (text ?? "").toWellFormed().normalize("NFC").toLowerCase().replace(/[\s\0]+/g, " ").trim();
}

/** The columns that name a session. They are always set together. */
export function naming(title: string | null, task: string | null): Pick<SessionRow, "title" | "task" | "search_text"> {
  return { title, task, search_text: `${searchable(title)}\n${searchable(task)}` };
}

function cursorOf({ id, updated_at }: Place, { sort }: SessionQuery): string {
  return sort === "updated" ? `${updated_at}_${id}` : id;
}

function placeOf({ cursor, sort }: SessionQuery): Place | undefined {
  if (!cursor) return undefined;
  const [, time, id] = /^(?:(\d{1,15})_)?([a-z]+_[0-9a-f]+)$/.exec(cursor) ?? [];
  if (id && Boolean(time) === (sort === "updated")) return { id, updated_at: Number(time ?? 0) };
  throw invalid("cursor", "is not a cursor from this list's next_cursor");
}

/** The id of the table whose index gives the order. */
function idColumn({ sort }: SessionQuery, owner: string | null): RawBuilder<string> {
  return sql.ref(sort === "updated" || owner !== null ? "logs.id" : "sessions.id");
}

/** Whether a session comes after `place` in the list, or not after it. */
function relativeTo(
  place: Place,
  side: "after" | "up to",
  query: SessionQuery,
  owner: string | null,
): RawBuilder<boolean> {
  const { sort, order } = query;
  const [after, upTo] = order === "asc" ? [">", "<="] : ["<", ">="];
  const operator = sql.raw(side === "after" ? after : upTo);
  if (sort !== "updated") return sql`${idColumn(query, owner)} ${operator} ${place.id}`;
  return sql`(updated_at, logs.id) ${operator} (${place.updated_at}, ${place.id})`;
}

/** The sessions after `from`, in order, with the conditions that an index answers. */
function ordered(db: Db, query: SessionQuery, owner: string | null, from: Place | undefined): Places {
  const { status, sort, order = "desc" } = query;
  let places: Places = db.selectFrom("sessions").innerJoin("logs", "logs.id", "sessions.id").select([
    "logs.id",
    "updated_at",
  ])
    .where("filed_by", "is", null);
  if (owner !== null) places = places.where("owner", "=", owner);
  else if (status && status !== "idle" && sort !== "updated") {
    // The partial index applies only where the query repeats its condition.
    places = places.where("status", "<>", sql.lit("idle")).where("status", "=", status);
  }
  if (query.on_behalf_of !== undefined) places = places.where("on_behalf_of", "=", JSON.stringify(query.on_behalf_of));
  if (from) places = places.where(relativeTo(from, "after", query, owner));
  return (sort === "updated" ? places.orderBy("updated_at", order) : places).orderBy(idColumn(query, owner), order);
}

function matching(places: Places, { status, q }: SessionQuery): Places {
  if (status) places = places.where("status", "=", status);
  const pattern = searchable(q ?? null).replace(/[%_!]/g, "!$&");
  return pattern ? places.where(sql<boolean>`search_text like ${`%${pattern}%`} escape '!'`) : places;
}

/**
 * The ids of one page of sessions. No index finds text, so the list is searched a stretch at a time,
 * and other requests are served in between.
 */
export async function pageSessionIds(store: Store, query: SessionQuery, owner: string | null): Promise<Page<string>> {
  const found: Place[] = [];
  let from = placeOf(query);
  while (true) {
    from = await store.read(async (db) => {
      const rest = ordered(db, query, owner, from);
      const end = await rest.limit(1).offset(LIMITS.searchedSessions - 1).executeTakeFirst();
      const stretch = end ? rest.where(relativeTo(end, "up to", query, owner)) : rest;
      found.push(...await matching(stretch, query).limit(query.limit + 1 - found.length).execute());
      return end;
    });
    if (!from || found.length > query.limit) break;
    await letOthersRun();
  }
  const places = found.slice(0, query.limit);
  const next_cursor = found.length > query.limit ? cursorOf(places.at(-1)!, query) : null;
  return { items: [...new Set(places.map(({ id }) => id))], next_cursor };
}

/** Those of `ids` that still exist, in the same order. */
export async function getSessions(db: Db, ids: string[]): Promise<SessionRow[]> {
  if (ids.length === 0) return [];
  const rows = await sessionsWithLogs(db).where("sessions.id", "in", ids).execute();
  const byId = new Map(rows.map((row) => [row.id, row]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}
