import { resolve } from "node:path";
import { CheckedRules, conditionFaults } from "../../config/policy.ts";
import {
  fieldName,
  invalid,
  type NewSession,
  Problem,
  type Rules,
  type Session,
  validate,
} from "../../contract/mod.ts";
import { audit } from "../../inbox/audit.ts";
import { SCRIPTED } from "../../models/catalogue.ts";
import { withinReplyLimit } from "../../models/scripted.ts";
import { actorOf, type Principal } from "../../policy/access.ts";
import { siteHasApprovers } from "../../policy/approvers.ts";
import { callerOf } from "../../policy/callers.ts";
import { siteOffer } from "../../policy/grants.ts";
import { insertRows } from "../../store/compiled.ts";
import { storeGrant } from "../../store/grants.ts";
import { earlierUse, type IdempotencyKey, useKey } from "../../store/idempotency.ts";
import { EMPTY_LOG } from "../../store/logs.ts";
import type { SessionRow } from "../../store/rows.ts";
import { splitScript } from "../../store/scripts.ts";
import { naming } from "../../store/session-list.ts";
import { UNUSED_SESSION } from "../../store/sessions.ts";
import { expandHome, isInside, isMissing } from "../../support/files.ts";
import { messageOf } from "../../support/log.ts";
import type { Engine } from "../engine.ts";
import { auditedSettings } from "./audited.ts";
import { backendsSession } from "./backends.ts";
import { changedBudget, checkPrices } from "./budget.ts";
import { checkMemberSession } from "./members.ts";
import { sessionView, showSession } from "./read.ts";

/** The real path of a folder that a session may work in. Otherwise throws a 422 that names `field`. */
export function checkFolder(field: string, base: string, given: string, closedPaths: string[]): string {
  let real: string;
  try {
    real = Deno.realPathSync(resolve(base, expandHome(given)));
  } catch (error) {
    throw invalid(field, isMissing(error) ? `${given} does not exist` : `cannot be used: ${messageOf(error)}`);
  }
  if (!Deno.statSync(real).isDirectory) throw invalid(field, `${given} is not a folder`);
  if (closedPaths.some((closed) => isInside(real, closed))) {
    throw invalid(field, `${given} is inside Holdpoint's state folder, which is closed to tools`);
  }
  return real;
}

export function checkModel({ models }: Engine, model: string): void {
  const fault = models.whyMisnamed(model);
  if (fault) throw invalid("model", fault, "unknown_model");
}

function refuseSitesWithApprovers({ policy, clock }: Engine, body: NewSession, creator: Principal): void {
  const caller = { ...callerOf("agent", actorOf(creator), body.on_behalf_of ?? null), groups: creator.groups };
  const situation = { policy: policy.current, caller, metadata: body.metadata ?? {}, now: clock.now(), workspace: "" };
  const site = body.allowed_sites?.find((it) => siteHasApprovers(it, situation));
  if (site) throw new Problem(403, "forbidden", `Access to ${site} has approvers, so the agent must ask them for it.`);
}

/** The rules with all three lists, or null if there are none. Throws a 422 that names one that could never match. */
export async function checkRules(given: Partial<Rules> | null | undefined): Promise<Rules | null> {
  const rules = given && validate(CheckedRules, given, ["rules"]);
  if (!rules || Object.values(rules).flat().length === 0) return null;
  const [fault] = await conditionFaults({ rules });
  if (fault) throw invalid(fieldName(fault[0]), fault[1]);
  return rules;
}

export async function createSession(
  engine: Engine,
  asked: NewSession,
  key?: IdempotencyKey,
  creator?: Principal,
): Promise<Session> {
  const body = creator?.sessions ? backendsSession(asked) : asked;
  const isAdmin = !creator || creator.scope === "admin";
  const { store, defaults, toolbox, config } = engine;
  const script = (body.script ?? defaults.script)?.map(withinReplyLimit) ?? null;
  const repeated = key && await store.read((db) => earlierUse(db, key));
  if (repeated) return await showSession(engine, repeated);

  if (!script && body.model) checkModel(engine, body.model);
  const wanted = creator?.scope === "member" ? await checkMemberSession(engine, creator.person!, body) : body.workspace;
  const workspace = checkFolder("workspace", defaults.workspace, wanted ?? ".", toolbox.closedPaths);
  if (body.tools || body.builtin_tools) await (await import("../../tools/own/check.ts")).checkSessionTools(body);
  if (creator?.scope === "member") refuseSitesWithApprovers(engine, body, creator);
  const budget = changedBudget(config.budget, body.budget, isAdmin);
  const rules = await checkRules(body.rules);
  const parts = script && await splitScript(script);
  const id = store.newId("ses");
  const create = (now: number): SessionRow => ({
    id,
    ...EMPTY_LOG,
    ...UNUSED_SESSION,
    approval_mode: body.approval_mode ?? config.approval_mode,
    rules,
    unattended: [...new Set(body.unattended)],
    builtin_tools: body.builtin_tools ?? null,
    model: body.model ?? (script ? SCRIPTED : defaults.model),
    scripted: Number(Boolean(script)),
    workspace,
    ...naming(body.title ?? null, null),
    metadata: body.metadata ?? null,
    budget,
    on_behalf_of: body.on_behalf_of ?? null,
    owner: creator?.sessions ? creator.id : creator?.person_id ?? null,
    owner_name: creator?.person ?? null,
    confined: Number(!isAdmin),
    created_at: now,
    updated_at: now,
  });
  checkPrices(config, create(0));
  const made = await store.commit({ id, create, actor: creator && actorOf(creator) }, async (change) => {
    await useKey(change.db, key, id, change.now);
    await insertRows(change.db, "setups", [{
      session_id: id,
      instructions: body.instructions ?? null,
      mcp_servers: body.mcp_servers ?? {},
      tools: body.tools ?? null,
      compaction: null,
      script: parts,
    }]);
    for (const site of new Set(body.allowed_sites)) await storeGrant(change, siteOffer(site));
    audit(change, { type: "session_created", arguments: auditedSettings({ ...body, ...change.session }) });
  }).catch(async (error) => {
    // A repeat of this request may have taken the key first.
    const raced = key && await store.read((db) => earlierUse(db, key));
    if (raced) return raced;
    throw error;
  });
  if (typeof made === "string") return await showSession(engine, made);
  return sessionView(engine, made!.change.session, []);
}
