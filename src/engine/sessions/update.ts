import { type Actor, LIMITS, notFound, type Session, type SessionPatch } from "../../contract/mod.ts";
import { audit } from "../../inbox/audit.ts";
import { refuseThread } from "../../inbox/outside/thread.ts";
import { withdrawAll } from "../../inbox/outside/withdraw.ts";
import { actorOf, type Principal } from "../../policy/access.ts";
import type { Change } from "../../store/change.ts";
import { deleteGrant, listGrants } from "../../store/grants.ts";
import { naming } from "../../store/session-list.ts";
import { saveMcpServers } from "../../store/sessions.ts";
import { queuedPromptBytes } from "../../store/turns.ts";
import { setUnattended } from "../answers/ask.ts";
import { setBudget } from "../answers/budget.ts";
import type { Engine } from "../engine.ts";
import { endDelay } from "../state/delays.ts";
import { auditedSettings } from "./audited.ts";
import { changedBudget, checkPrices } from "./budget.ts";
import { checkModel, checkRules } from "./create.ts";
import { checkMemberServers } from "./members.ts";
import { showSession } from "./read.ts";
import { askToCancel, awaitCancel } from "./turns.ts";

export async function updateSession(
  engine: Engine,
  id: string,
  body: SessionPatch,
  caller: Principal,
): Promise<Session> {
  const { model, rules, unattended, mcp_servers, budget, ...patch } = body;
  const isAdmin = caller.scope === "admin";
  if (!isAdmin) checkMemberServers(body);
  const serversChanged = await engine.scheduler.change(id, async (change) => {
    refuseThread(change.session, "settings");
    if (model !== undefined && model !== change.session.model) {
      if (!change.session.scripted) checkModel(engine, model);
      change.updateSession({ model });
      // A wait for the old model, to retry it or for its key, says nothing of the new one.
      if (change.session.waiting_for?.kind !== "slot") await endDelay(change);
    }
    if (rules !== undefined) {
      change.updateSession({ rules: await checkRules(rules && { ...change.session.rules, ...rules }) });
    }
    if (patch.title !== undefined && patch.title !== change.session.title) {
      change.updateSession(naming(patch.title, change.session.task));
      await change.reviseInbox();
    }
    const serversChanged = mcp_servers && await saveMcpServers(change.db, id, mcp_servers);
    // An editor sends its servers whenever it opens a session, which must not make the session look newly used.
    if (serversChanged || Object.keys(body).join() !== "mcp_servers") {
      change.updateSession({ ...patch, updated_at: change.now });
      audit(change, { type: "session_changed", arguments: auditedSettings(body) });
    }
    if (budget !== undefined) {
      await setBudget(change, changedBudget(change.session.budget, budget, isAdmin), budget);
    }
    if (model || budget || patch.approval_mode) checkPrices(engine.config, change.session);
    if (unattended) await setUnattended(change, unattended);
    return serversChanged;
  }, actorOf(caller));
  if (serversChanged) await engine.toolbox.release(id);
  return await showSession(engine, id);
}

/** A background process keeps the folders that it started with, so those that started with this one are stopped. */
export async function revokeGrant(engine: Engine, sessionId: string, id: string, actor?: Actor): Promise<void> {
  const { covers, grantedAt } = await engine.scheduler.change(sessionId, async (change) => {
    const grant = (await listGrants(change.db, sessionId)).find((it) => it.id === id);
    if (!grant) throw notFound("grant", id);
    await deleteGrant(change, id);
    audit(change, { type: "grant_revoked", arguments: { id, ...grant.covers } });
    // A process is timed by this machine's clock, which may be behind the database's.
    return { covers: grant.covers, grantedAt: grant.created_at + Math.min(0, engine.clock.now() - change.now) };
  }, actor);
  if (covers.kind !== "folder") return;
  const { processes } = engine.toolbox;
  await processes.stop(processes.list(sessionId).filter(({ record }) => record.started_at >= grantedAt));
}

/** Gives the turns that have yet to end. Long prompts would make one commit of them all too long. */
async function askToCancelAll(change: Change): Promise<string[]> {
  const active = change.session.active_turn_id;
  if (!active) return [];
  const blocked = (await change.blockedTurns()).map(({ id }) => id);
  const areLong = await queuedPromptBytes(change.db, change.session.id) > LIMITS.batchBytes;
  if (areLong) change.updateSession({ cancel_through: change.session.last_seq });
  else for (const id of blocked) await askToCancel(change, id);
  await askToCancel(change, active);
  return areLong ? [active, ...blocked] : [active];
}

/** Cancels the session's turns, stops its processes and frees its memory. No queued turn starts. The session stays. */
export async function closeSession(engine: Engine, id: string, actor?: Actor): Promise<void> {
  for (const turnId of await engine.scheduler.change(id, askToCancelAll, actor)) await awaitCancel(engine, id, turnId);
  await engine.toolbox.processes.stopAll(id);
  await engine.toolbox.release(id);
}

export async function deleteSession(engine: Engine, id: string, actor?: Actor): Promise<void> {
  await withdrawAll(engine.inbox, id, actor);
  // A prompt may arrive between the cancel and the delete.
  for (let deleted = false; !deleted;) {
    await closeSession(engine, id, actor);
    deleted = await engine.scheduler.change(id, async (change) => {
      if (change.session.active_turn_id !== null) return false;
      audit(change, { type: "session_deleted" });
      await change.delete();
      return true;
    }, actor);
  }
  await engine.toolbox.remove(id);
}
