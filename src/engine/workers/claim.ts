import { argumentsOf } from "../../calls/call.ts";
import { type ClaimedCall, LIMITS } from "../../contract/mod.ts";
import { APPROVAL_NEVER, decide } from "../../policy/decide.ts";
import type { Change } from "../../store/change.ts";
import { findCall } from "../../store/messages.ts";
import { filterKey, findLeased, type OfferedCall, type OfferFilter, oldestOffers } from "../../store/offers.ts";
import type { CallRow, SessionRow } from "../../store/rows.ts";
import type { Db } from "../../store/schema.ts";
import { getSession } from "../../store/sessions.ts";
import type { Watch } from "../../store/subscriptions/long-poll.ts";
import { sleep, timestamp } from "../../support/clock.ts";
import { enrichIntent } from "../../tools/enrich-intent.ts";
import { ownIntent } from "../../tools/own/spec.ts";
import type { Engine } from "../engine.ts";
import { turnCalls } from "../state/calls.ts";
import { claimantOf, type Worker } from "./worker.ts";

export interface ClaimOptions extends OfferFilter {
  leaseSeconds?: number;
  waitSeconds?: number;
}

/** Waits up to `seconds` for the watch to be ready, and gives what it last read. */
type Wait = (watch: Watch<OfferedCall[]>, seconds: number) => Promise<OfferedCall[]>;

/** The pause after finding that other processes were changing every session that has a call on offer. */
const LOCKED_MS = 10;
/** How long past its wait a worker goes on trying for calls that are on offer. */
const OVERTIME_MS = 2000;

export function watchOffers({ hub }: Engine, filter: OfferFilter): Watch<OfferedCall[]> {
  return {
    key: ["offers", filterKey(filter)],
    subscribe: () => hub.offers.subscribe(filter),
    notifier: ({ channel }) => channel.notifier,
    read: (db) => oldestOffers(db, filter),
    isReady: (offers) => offers.length > 0,
  };
}

function claimedView(call: CallRow, { on_behalf_of, metadata }: Readonly<SessionRow>): ClaimedCall {
  const { session_id, id, name, decisions, checked_arguments, lease_until } = call;
  const args = checked_arguments ?? argumentsOf(call);
  return {
    session_id,
    id,
    name,
    arguments: args,
    decisions,
    on_behalf_of,
    metadata,
    lease_expires_at: timestamp(lease_until!),
  };
}

async function heldCall(db: Db, claimant: string): Promise<ClaimedCall | undefined> {
  const held = await findLeased(db, claimant);
  const call = held && await findCall(db, held.session_id, held.id);
  return call?.claimant === claimant && call.lease_until
    ? claimedView(call, await getSession(db, call.session_id))
    : undefined;
}

/** The one place where a claim wins: the offer is read again in the commit. Null if it has gone. */
async function takeOffer(
  engine: Engine,
  change: Change,
  offer: OfferedCall,
  claimant: string,
  leaseMs: number,
): Promise<ClaimedCall | null> {
  // A repeat of this request may have been waiting beside it. If the two race, a unique index stops the second.
  const held = await heldCall(change.db, claimant);
  if (held) return held;
  const call = await change.findCall(offer.id);
  if (!call?.offered_at) return null;
  const ungated = call.decisions.some(({ by }) => by.kind === "rule" && by.name === APPROVAL_NEVER);
  const scope = await engine.toolbox.readScope(change.db, change.session);
  const act = {
    tool: call.name,
    args: call.checked_arguments ?? argumentsOf(call),
    intent: ownIntent(call.name, ungated),
  };
  const verdict = decide({ ...act, intent: await enrichIntent(act, scope) }, scope);
  if (await turnCalls.claim(change, call, verdict, claimant, leaseMs)) return null;
  return claimedView(await change.call(call.id), change.session);
}

async function tryOffer(
  engine: Engine,
  offer: OfferedCall,
  claimant: string,
  leaseMs: number,
): Promise<ClaimedCall | null | undefined> {
  const { scheduler, hub } = engine;
  const take = (change: Change): Promise<ClaimedCall | null> => takeOffer(engine, change, offer, claimant, leaseMs);
  const claiming = scheduler.changeIfFree(offer.session_id, take);
  hub.offers.claimsInProgress.set(offer.session_id, claiming.catch(() => {}));
  try {
    return await claiming;
  } finally {
    hub.offers.claimsInProgress.delete(offer.session_id);
  }
}

/** Takes the first of `offers` that nobody else gets. If there is none, it returns once a new look is worthwhile. */
async function tryOffers(
  engine: Engine,
  offers: OfferedCall[],
  claimant: string,
  leaseMs: number,
): Promise<ClaimedCall | undefined> {
  const { claimsInProgress } = engine.hub.offers;
  let rival: Promise<unknown> | undefined;
  for (const offer of offers) {
    if (claimsInProgress.has(offer.session_id)) {
      rival = claimsInProgress.get(offer.session_id);
      continue;
    }
    const claimed = await tryOffer(engine, offer, claimant, leaseMs);
    if (claimed) return claimed;
    // The list is out of date, and reading it again costs less than a commit for each of the rest.
    if (claimed === null) return undefined;
  }
  await (rival ?? sleep(LOCKED_MS, undefined, engine.clock));
  return undefined;
}

/** The call that the worker holds, or else the oldest that it can take. Undefined if none comes in time. */
export async function claimCall(
  engine: Engine,
  worker: Worker,
  { leaseSeconds = LIMITS.workerLeaseSeconds, waitSeconds = 0, ...filter }: ClaimOptions,
  wait: Wait,
): Promise<ClaimedCall | undefined> {
  const { store, clock } = engine;
  const claimant = claimantOf(worker);
  const began = clock.now();
  // A clock that is set back must not lengthen the wait.
  const leftMs = (): number => waitSeconds * 1000 - Math.abs(clock.now() - began);
  const held = (): Promise<ClaimedCall | undefined> => store.read((db) => heldCall(db, claimant));
  let claimed = await held();
  while (!claimed) {
    const offers = await wait(watchOffers(engine, filter), Math.max(0, leftMs()) / 1000);
    if (offers.length === 0) break;
    claimed = await tryOffers(engine, offers, claimant, Math.ceil(leaseSeconds * 1000)) ?? await held();
    if (leftMs() < -OVERTIME_MS) break;
  }
  return claimed;
}
