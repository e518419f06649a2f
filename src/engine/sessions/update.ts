import { notFound, type Session, type SessionPatch } from "../../contract/mod.ts";
import { setUnattended } from "../../inbox/open.ts";
import { pendingRequests } from "../../store/requests.ts";
import { deleteGrant, saveMcpServers } from "../../store/sessions.ts";
import { queuedTurnIds } from "../../store/turns.ts";
import type { Core } from "./core.ts";
import { checkModel } from "./create.ts";
import { sessionView } from "./read.ts";
import { askToCancel, awaitCancel } from "./turns.ts";

export async function updateSession(core: Core, id: string, body: SessionPatch): Promise<Session> {
  const { model, unattended, mcp_servers, ...patch } = body;
  let serversChanged = false;
  const session = await core.store.change(id, async (change) => {
    if (model !== undefined && model !== change.session.model) {
      if (!change.session.scripted) checkModel(core, model);
      change.set({ model });
    }
    if (patch.title !== undefined && patch.title !== change.session.title) await change.reviseInbox();
    if (mcp_servers) serversChanged = await saveMcpServers(change.db, id, mcp_servers);
    // An editor sends its servers whenever it opens a session, which must not make the session look newly used.
    if (serversChanged || Object.keys(body).join() !== "mcp_servers") change.set({ ...patch, updated_at: change.now });
    if (unattended) await setUnattended(change, unattended);
    return sessionView(core, change.session, await pendingRequests(change.db, change.session));
  });
  if (serversChanged) await core.toolbox.release(id);
  return session;
}

export async function revokeGrant({ store }: Core, sessionId: string, id: string): Promise<void> {
  if (!await store.change(sessionId, ({ db }) => deleteGrant(db, sessionId, id))) throw notFound("grant", id);
}

/** Cancels the session's turns, queued ones first, and frees what it holds in memory. The session stays. */
export async function closeSession(core: Core, id: string): Promise<void> {
  const active = await core.store.change(id, async (change) => {
    const { active_turn_id } = change.session;
    const queued = (await queuedTurnIds(change.db, id)).filter((turnId) => turnId !== active_turn_id);
    for (const turnId of active_turn_id ? [...queued, active_turn_id] : queued) await askToCancel(change, turnId);
    return change.session.active_turn_id;
  });
  if (active) await awaitCancel(core, id, active);
  await core.toolbox.release(id);
}

export async function deleteSession(core: Core, id: string): Promise<void> {
  // A prompt may arrive between the cancel and the delete.
  for (let deleted = false; !deleted;) {
    await closeSession(core, id);
    deleted = await core.store.change(id, async (change) => {
      if (change.session.active_turn_id === null) await change.delete();
      return change.deleted;
    });
  }
  await core.toolbox.host.removeFolders(id);
}
