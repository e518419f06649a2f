/** What an audit entry keeps of its call, so that a policy can be tried on it after its session has gone. */
import type { Actor, Arguments, AuditCall, Rule } from "../contract/mod.ts";
import type { NewAuditEntry } from "../store/audit.ts";
import { isRef } from "../store/blob-format.ts";
import type { Change } from "../store/change.ts";
import { loadContent } from "../store/requests.ts";
import type { CallRow, StoredRequest, StoredRequestOf } from "../store/rows.ts";
import { promptedBy } from "../store/turns.ts";
import { timestamp } from "../support/clock.ts";
import { pathsIn } from "../support/diff-paths.ts";

type Audited = NonNullable<NewAuditEntry["call"]>;

/** What a call acts on. */
interface Target {
  effect?: string;
  command?: unknown;
  path?: unknown;
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

function unlessEmpty(value: Arguments | null): Arguments | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

/** `decided` may list several allow rules. */
function isOwnRule({ session }: Change, decided: string): boolean {
  const ruleText = (rule: Rule): string =>
    typeof rule === "string" ? rule : rule.match + (rule.when ? ` when ${rule.when}` : "");
  return Object.values(session.rules ?? {}).flat().some((rule) => `, ${decided}, `.includes(`, ${ruleText(rule)}, `));
}

async function agentsCall(change: Change, turnId: string, target: Target, rule?: string | null): Promise<AuditCall> {
  const { workspace, owner_name, metadata, approval_mode } = change.session;
  const turn = change.knownTurn(turnId);
  const asker = turn ? turn.prompted_by : await promptedBy(change.db, turnId);
  const path = textOf(target.path);
  return {
    origin: "agent",
    token: asker?.name,
    person: asker?.person ?? owner_name ?? undefined,
    on_behalf_of: change.session.on_behalf_of ?? undefined,
    command: textOf(target.command),
    folder: workspace,
    paths: path === undefined ? undefined : [path],
    metadata: unlessEmpty(metadata),
    mode: approval_mode,
    by_session: rule && isOwnRule(change, rule) || undefined,
  };
}

async function outsideCall(change: Change, request: StoredRequestOf<"approval">): Promise<AuditCall> {
  const { requested_by, on_behalf_of, routing, metadata, detail } = request;
  const { diff } = isRef(detail.diff) ? (await loadContent(change.db, request)).detail as typeof detail : detail;
  const paths = [
    ...new Set([
      ...detail.path === undefined ? [] : [detail.path],
      ...detail.paths ?? [],
      ...pathsIn(textOf(diff) ?? ""),
    ]),
  ];
  const isShown = detail.command !== undefined || detail.path !== undefined || detail.cwd !== undefined || diff;
  return {
    origin: "outside",
    token: requested_by?.name,
    person: requested_by?.person ?? undefined,
    on_behalf_of: on_behalf_of ?? undefined,
    asked_quorum: routing?.asked_quorum,
    command: detail.command,
    folder: detail.cwd ?? textOf(metadata?.cwd),
    paths: paths.length > 0 || diff !== undefined ? paths : undefined,
    metadata: unlessEmpty(metadata),
    // The entry has what its card shows in their place.
    asked_arguments: isShown && Object.keys(request.arguments).length === 0 ? {} : undefined,
  };
}

function gatewayCall({ name, person }: Actor): AuditCall {
  return { origin: "gateway", token: name, person: person ?? undefined };
}

/** For a call that asked nobody. Without a `target`, its arguments say what it acts on. */
export function auditedCall(change: Change, call: CallRow, rule?: string, target?: Target): Audited {
  const { gateway } = call;
  if (gateway) return { id: call.id, describe: () => Promise.resolve(gatewayCall(gateway.caller)) };
  const acted = target ?? call.edited_arguments ?? call.arguments;
  return { id: call.id, describe: () => agentsCall(change, call.turn_id, acted, rule) };
}

/** For an approval that has been closed. */
export function auditedRequest(change: Change, closed: StoredRequest): Audited {
  const request = closed as StoredRequestOf<"approval">;
  const { origin, detail, answer, rule, offer, arguments: asked } = request;
  const describe = async (): Promise<AuditCall> => {
    const call = origin === "outside"
      ? await outsideCall(change, request)
      : origin === "gateway"
      ? gatewayCall(request.requested_by!)
      : await agentsCall(change, request.turn_id, detail, rule);
    const isEdited = answer?.arguments && JSON.stringify(answer.arguments) !== JSON.stringify(asked);
    // With no rule to say so, only what is protected or unconfined is asked about with no grant on offer.
    const needsPerson = origin !== "outside" && !rule && !offer && (detail.command ?? detail.path) !== undefined;
    return {
      ...call,
      asked_at: timestamp(request.created_at),
      ...needsPerson && { by_session: true },
      ...request.voided?.by?.kind === "rule" && { unasked: true },
      ...isEdited && { edited: true, ...isRef(asked) ? { cut: ["asked_arguments"] } : { asked_arguments: asked } },
    };
  };
  return { id: request.tool_call_id || request.id, describe };
}
