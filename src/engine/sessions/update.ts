import { type Actor, LIMITS, notFound, type Session, type SessionPatch } from "../../contract/mod.ts";
import { refuseThread } from "../../inbox/outside/thread.ts";
import { withdrawAll } from "../../inbox/outside/withdraw.ts";
import { audit } from "../../inbox/audit.ts";
import { actorOf, type Principal } from "../../policy/access.ts";
import type { Change } from "../../store/change.ts";
import { naming } from "../../store/session-list.ts";
import { deleteGrant, saveMcpServers } from "../../store/sessions.ts";
import { getTurn } from "../../store/turns.ts";
import { letOthersRun } from "../../support/pace.ts";
import { setUnattended } from "../answers/ask.ts";
import { setBudget } from "../answers/budget.ts";
import type { Engine } from "../engine.ts";
import { endDelay } from "../state/delays.ts";
import { blockedTurnIds, endTurn } from "../state/turns.ts";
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
  caller?: Principal,
): Promise<Session> {
  const { model, rules, unattended, mcp_servers, budget, ...patch } = body;
  if (caller?.scope === "member") checkMemberServers(body);
  const serversChanged = await engine.scheduler.change(id, async (change) => {
    refuseThread(change.session, "settings");
    if (model !== undefined && model !== change.session.model) {
      if (!change.session.scripted) checkModel(engine, model);
      change.updateSession({ model });
      // A wait for the old model, to retry it or for its key, says nothing of the new one.
      if (change.session.waiting_for?.kind !== "slot") await endDelay(change);
    }
    if (rules !== undefined) {
      change.updateSession({ rules: checkRules(rules && { ...change.session.rules, ...rules }) });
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
    await setBudget(change, changedBudget(change.session.budget, budget, caller?.scope !== "member"));
    if (model || budget || patch.approval_mode) checkPrices(engine.config, change.session);
    if (unattended) await setUnattended(change, unattended);
    return serversChanged;
  }, caller && actorOf(caller));
  if (serversChanged) await engine.toolbox.release(id);
  return await showSession(engine, id);
}

export async function revokeGrant({ scheduler }: Engine, sessionId: string, id: string, actor?: Actor): Promise<void> {
  await scheduler.change(sessionId, async (change) => {
    const covers = await deleteGrant(change.db, sessionId, id);
    if (!covers) throw notFound("grant", id);
    audit(change, { type: "grant_revoked", arguments: { id, ...covers } });
  }, actor);
}

/** Cancels the queued turns, and then the active one. If their prompts are long, some are left for another commit. */
async function cancelBatch(change: Change): Promise<{ active: string | null } | "more"> {
  const active = change.session.active_turn_id;
  let chars = 0;
  for (const id of await blockedTurnIds(change)) {
    if (chars >= LIMITS.batchBytes) return "more";
    chars += (await getTurn(change.db, change.session.id, id)).prompt.length;
    await endTurn(change, id, { status: "cancelled" });
  }
  if (active) await askToCancel(change, active);
  return { active };
}

/** Cancels the session's turns, queued ones first, stops its processes and frees its memory. The session stays. */
export async function closeSession(engine: Engine, id: string, actor?: Actor): Promise<void> {
  let batch: Awaited<ReturnType<typeof cancelBatch>>;
  while ((batch = await engine.scheduler.change(id, cancelBatch, actor)) === "more") await letOthersRun();
  const { active } = batch;
  if (active) await awaitCancel(engine, id, active);
  await engine.toolbox.processes.stopAll(id);
  await engine.toolbox.release(id);
}

export async function deleteSession(engine: Engine, id: string, actor?: Actor): Promise<void> {
  await withdrawAll(engine.scheduler, id, actor);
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
