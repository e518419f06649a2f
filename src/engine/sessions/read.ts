import {
  type Grant,
  type MessagePage,
  notFound,
  type Page,
  type PageQuery,
  type Preamble,
  Problem,
  type Session,
  type SessionQuery,
} from "../../contract/mod.ts";
import { withBlobs } from "../../store/blob-reader.ts";
import { pageGrants } from "../../store/grants.ts";
import { findImage } from "../../store/images.ts";
import type { Later } from "../../store/later.ts";
import { pageMessages } from "../../store/messages.ts";
import { readSelection, selectPending, truncatedField } from "../../store/open-requests.ts";
import { mapPage } from "../../store/paging.ts";
import { findPreamble } from "../../store/preambles.ts";
import type { ImageRow, RequestRow, SessionRow } from "../../store/rows.ts";
import type { Db } from "../../store/schema.ts";
import { getSessions, pageSessionIds } from "../../store/session-list.ts";
import { getSession } from "../../store/sessions.ts";
import { grantView, messageView, requestView } from "../../store/views.ts";
import { timestamp } from "../../support/clock.ts";
import type { Engine } from "../engine.ts";
import { budgetLimit, totalSpent } from "../state/budget.ts";

export function sessionView({ toolbox, redactor }: Engine, row: Readonly<SessionRow>, pending: RequestRow[]): Session {
  return {
    id: row.id,
    title: row.title,
    // A migration, which knows no secrets, filled in the task of older sessions.
    task: row.task ? redactor.redact(row.task) : null,
    metadata: row.metadata,
    on_behalf_of: row.on_behalf_of,
    owner: row.owner_name,
    workspace: row.workspace,
    model: row.model,
    approval_mode: row.approval_mode,
    rules: row.rules ?? { allow: [], ask: [], deny: [] },
    unattended: row.unattended,
    sandbox: toolbox.sandbox(),
    status: row.status,
    active_turn_id: row.active_turn_id,
    last_event_id: row.last_seq,
    budget: row.budget,
    budget_limit: budgetLimit(row),
    usage: row.spending.usage,
    cost_usd: totalSpent(row.spending).usd,
    open_requests: pending.map((it) => requestView(it, row)),
    created_at: timestamp(row.created_at),
    updated_at: timestamp(row.updated_at),
  };
}

async function withOpenRequests(engine: Engine, db: Db, rows: SessionRow[]): Promise<Later<Session[]>> {
  const selection = await selectPending(db, rows);
  return readSelection(selection).map((requests) => {
    const pending = Map.groupBy(requests, ({ session_id }) => session_id);
    return rows.map((row) => ({
      ...sessionView(engine, row, pending.get(row.id) ?? []),
      ...truncatedField(selection.truncated.has(row.id)),
    }));
  });
}

export function showSession(engine: Engine, id: string): Promise<Session> {
  return engine.store.read(async (db) =>
    (await withOpenRequests(engine, db, [await getSession(db, id)])).map(([it]) => it!)
  );
}

export async function listSessions(engine: Engine, query: SessionQuery, owner: string | null): Promise<Page<Session>> {
  const { items: ids, next_cursor } = await pageSessionIds(engine.store, query, owner);
  return await engine.store.read(async (db) => {
    // A session may have changed since it was found.
    const rows = (await getSessions(db, ids)).filter(({ status }) => status === (query.status ?? status));
    return (await withOpenRequests(engine, db, rows)).map((items) => ({ items, next_cursor }));
  });
}

export function listMessages({ store }: Engine, id: string, page: PageQuery): Promise<MessagePage> {
  return store.read(async (db) => {
    const { draft_after, last_seq } = await getSession(db, id);
    return (await pageMessages(db, id, page)).map((messages) => ({
      ...mapPage(messages, ({ message, calls }) => messageView(message, calls)),
      resume_after: draft_after ?? last_seq,
    }));
  });
}

export function listSessionGrants({ store }: Engine, id: string, page: PageQuery): Promise<Page<Grant>> {
  return store.read(async (db) => mapPage(await pageGrants(db, (await getSession(db, id)).id, page), grantView));
}

export async function showPreamble({ store }: Engine, id: string): Promise<Preamble> {
  const preamble = await store.read(async (db) => await findPreamble(db, (await getSession(db, id)).preamble_id));
  if (!preamble) throw new Problem(404, "not_found", "The session has no preamble until its first model call ends.");
  return { system: preamble.system, tools: preamble.tools };
}

export async function showImage({ store }: Engine, id: string, turnId: string, position: string): Promise<ImageRow> {
  const image = /^\d{1,9}$/.test(position) &&
    await store.read(async (db) => withBlobs(await findImage(db, id, turnId, Number(position))));
  if (!image) throw notFound("image", position);
  return image;
}
