/** Holding a client's reply until its call has a result, and what follows from the way in which that wait ends. */
import { type InboxRequest, LIMITS, Problem } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import { callsAwaitedBy } from "../store/gateway.ts";
import { findCall } from "../store/messages.ts";
import { findRequestRow } from "../store/requests.ts";
import type { CallRow, RequestRow, StoredRequest } from "../store/rows.ts";
import type { Db } from "../store/schema.ts";
import type { Watch } from "../store/subscriptions/long-poll.ts";
import { requestView } from "../store/views.ts";
import { timestamp } from "../support/clock.ts";
import { callIdOf, callIn, closeCall, logIdOf, noteOnCall } from "./calls.ts";
import type { Context } from "./context.ts";
import type { Waiter } from "./submit.ts";

/** A call, and the request that it waits on. That may lack its large content. */
export interface Standing {
  call: CallRow;
  request: InboxRequest | null;
}

/** Waits up to `seconds` for the watch to be ready, and gives what it last read. */
export type Wait = <T>(watch: Watch<T>, seconds: number) => Promise<T>;

/** A call that asked nobody ends with no event, so another process's is looked for. A wait reports this often too. */
const [LOOK_MS, REPORT_MS] = [500, 5000];
/** A card says when its agent last waited to within this, or a tenth of the request's age. */
const WAITED_MS = 10_000;

async function readStanding(db: Db, id: string): Promise<Standing | null> {
  const call = await findCall(db, logIdOf(id), id);
  const row = call?.request_id && await findRequestRow(db, call.request_id);
  return call
    ? { call, request: row ? requestView(row as RequestRow, { title: null, workspace: "", owner_name: null }) : null }
    : null;
}

/** The call that an id of a call or of a request names, if it is this token's. */
export async function findOwnCall({ store }: Context, id: string, tokenId: string): Promise<Standing | null> {
  if (!/^(call|req)_\w{1,64}$/.test(id)) return null;
  return await store.read(async (db) => {
    const logId = id.startsWith("req_") ? (await findRequestRow(db, id))?.session_id : logIdOf(id);
    const standing = logId ? await readStanding(db, callIdOf(logId)) : null;
    return standing?.call.gateway?.caller.id === tokenId ? standing : null;
  });
}

function changeCall<T>(
  { store }: Context,
  id: string,
  work: (change: Change, call: CallRow) => Promise<T> | T,
): Promise<unknown> {
  return store.commit({ id: logIdOf(id) }, async (change) => work(change, await callIn(change)));
}

function isWorthNoting(
  { created_at, gateway }: Pick<StoredRequest, "gateway"> & { created_at: number },
  now: number,
): boolean {
  return now - Date.parse(gateway!.last_waited_at) > Math.max(WAITED_MS, (now - created_at) / 10);
}

/** Stores that somebody waits, if that is news. With `isTold`, the call no longer depends on anybody's staying. */
async function noteWaiter(
  context: Context,
  { call, request }: Standing,
  waiter: Waiter,
  isTold: boolean,
): Promise<void> {
  const isNews = !call.gateway!.told && (isTold || (request && !call.run && call.waiter_hash === null));
  const age = request && { gateway: request.gateway, created_at: Date.parse(request.created_at) };
  if (!isNews && !(age && isWorthNoting(age, context.store.database.now()))) return;
  await changeCall(context, call.id, async (change, call) => {
    if (call.result !== null) return;
    if (call.gateway!.left) await change.clearTimers(call.id);
    const told = isTold || call.gateway!.told;
    noteOnCall(change, call, { told: told || undefined, left: undefined });
    change.updateCall(call.id, told ? { waiter_hash: null, repeats: "join" } : { waiter_hash: waiter.hash });
    const request = call.request_id && await change.requests.get(call.request_id);
    if (!request || !isWorthNoting(request, change.now)) return;
    const gateway = { ...request.gateway!, last_waited_at: timestamp(change.now) };
    change.updateRequest("request_updated", request, { gateway }, "waited");
  });
}

/** A caller that was told nothing cannot come back for a result, so its request is withdrawn unless it repeats. */
async function noteLeaving(context: Context, id: string, waiterHash: string): Promise<void> {
  await changeCall(context, id, async (change, call) => {
    if (call.gateway!.told || call.request_id === null || call.run) return;
    noteOnCall(change, call, { left: waiterHash });
    change.updateCall(id, { waiter_hash: null });
    await change.setTimer("caller_left", id, change.now + LIMITS.gatewayReturnSeconds * 1000);
  });
}

/** For `notifications/cancelled`, which may reach any server, and which some clients send after every call. */
export async function cancelWaiter(context: Context, waiterHash: string): Promise<void> {
  for (const { id } of await context.store.peek((db) => callsAwaitedBy(db, waiterHash))) {
    await noteLeaving(context, id, waiterHash);
  }
}

/** Marked before the result is sent, so that a repeat which follows it at once is a new call. */
async function collect(context: Context, call: CallRow): Promise<void> {
  if (call.repeats !== null) await changeCall(context, call.id, closeCall);
}

function watchCall({ hub }: Context, id: string, seen: Standing): Watch<Standing | null> {
  const markOf = ({ call }: Standing): string => `${call.status} ${call.request_id} ${call.gateway!.left}`;
  return {
    key: ["gateway call", id],
    subscribe: () => hub.session(logIdOf(id)),
    notifier: ({ channel }) => channel.milestones,
    read: (db) => readStanding(db, id),
    isReady: (now) => !now || markOf(now) !== markOf(seen),
  };
}

/**
 * Waits until the call has a result or the waiter's time is up, and gives how it stands then. Null if it has been
 * deleted. `report` is told how it stands meanwhile.
 */
export async function holdCall(
  context: Context,
  id: string,
  waiter: Waiter,
  wait: Wait,
  report: (standing: Standing) => void,
): Promise<Standing | null> {
  const { store, hub, clock } = context;
  let standing = await store.read((db) => readStanding(db, id));
  let reportedAt = -Infinity;
  try {
    for (let isFirst = true; standing && standing.call.result === null; isFirst = false) {
      if (!isFirst && standing.call.gateway!.left === waiter.hash) return standing;
      const leftMs = waiter.deadline - clock.now();
      if (leftMs <= 0 || hub.closing || waiter.signal.aborted) break;
      await noteWaiter(context, standing, waiter, false);
      if (isFirst) {
        standing = { ...standing, call: { ...standing.call, gateway: { ...standing.call.gateway!, left: undefined } } };
      }
      if (clock.now() - reportedAt >= REPORT_MS && (standing.request || !isFirst)) {
        reportedAt = clock.now();
        report(standing);
      }
      const sliceMs = Math.min(
        leftMs,
        standing.call.decisions.some(({ request_id }) => request_id) || standing.request ? REPORT_MS : LOOK_MS,
      );
      standing = await wait(watchCall(context, id, standing), sliceMs / 1000);
    }
  } catch (error) {
    const isOutOfRoom = error instanceof Problem && error.code === "too_many_polls";
    if (!isOutOfRoom && !waiter.signal.aborted) throw error;
  }
  if (!standing) return null;
  // Our own shutdown closes connections too, and is no sign that the caller has gone.
  if (waiter.signal.aborted) await (hub.closing || noteLeaving(context, id, waiter.hash));
  else if (standing.call.result !== null) await collect(context, standing.call);
  else await noteWaiter(context, standing, waiter, true);
  return standing;
}
