import { reassignRequest } from "../../src/inbox/reassign.ts";
import { finishRecounts } from "../../src/inbox/recount.ts";
import { retireName } from "../../src/store/addresses.ts";
import { deletePersonRows, findPerson, savePerson } from "../../src/store/people.ts";
import { noteRecount } from "../../src/store/recounts.ts";
import { loadConditions } from "../../src/support/conditions/mod.ts";
import type { World } from "./world.ts";

/** A run with people who come and go, and whose policy is reloaded as it goes. Ana prompts, and is in finance too. */

const GROUPS = { ana: ["finance"], ben: [], fay: ["finance"], gil: ["finance"], cfo: [] };

const FINANCE = {
  to: ["finance"],
  quorum: 2,
  allow_requester: false,
  remind_after: 0.1,
  escalate_after: 0.4,
  escalate_to: ["cfo"],
};
const approvals = [
  { match: ["send", "command(a)"], ...FINANCE },
  { match: ["pay"], when: "args.amount > 1000", ...FINANCE },
];
const allow = [{ match: "pay", when: "args.amount <= 50", outside: true }];
const deny = [{ match: "command", when: "args.command == 'c'" }, { match: "pay", when: "args.amount >= 5000" }];

/** From the loosest to the strictest. */
const POLICIES = [{ allow, approvals: [] }, { allow, approvals }, { deny, approvals }].map((
  { allow = [], deny = [], approvals },
) => ({ rules: { allow, ask: [], deny }, approvals, approvers: [] }));

/** What those policies mean, worked out without the policy's own code. A mode or a grant may stand in for 0. */
export function yesesNeeded({ rules, approvals }, tool, { command, amount }) {
  if (rules.deny.length > 0 && ((tool === "command" && command === "c") || amount === 5000)) return Infinity;
  if (approvals.length > 0 && (tool === "send" || (tool === "command" && command === "a") || amount === 5000)) return 2;
  return tool === "pay" && !(amount === 20 && rules.allow.length > 0) ? 1 : 0;
}

/** By chance alone, a deny rule would come while its call waits in about one run of 200. */
export function isDenyRuleDue({ tables }: World) {
  return tables.requests.some((it) =>
    it.origin === "call" && it.status === "pending" && yesesNeeded(POLICIES.at(-1), it.tool, it.arguments) === Infinity
  );
}

export function changePolicyFile(world: World) {
  world.policyFile = isDenyRuleDue(world) ? POLICIES.at(-1) : world.random.pick(POLICIES);
}

export const ANA = {
  id: "tok_ana",
  name: "laptop",
  scope: "admin",
  person: "ana",
  person_id: "per_ana",
  groups: [],
  tools: [],
};

/** Fay has two tokens, and the admin's belongs to nobody. */
const VOTERS = ["ana", "ben", "cfo", "fay", "fay", "fay", "gil", "gil", "gil", null];

/** One who has left may still answer, as when their request was under way. */
export function randomVoter({ random, facts }: World) {
  const person = random.pick(VOTERS);
  const holders = [...facts.people].filter((id) => id.startsWith(`per_${person}`));
  const person_id = random.chance(0.9) ? holders.at(-1) : random.pick(holders);
  const name = random.pick(["laptop", "phone"]);
  return {
    by: { kind: "user", name, id: `tok_${person}_${name}`, person, person_id },
    surface: "api",
    isAdmin: true,
  };
}

function settingsOf(id, name, groups) {
  return { id, name, groups, folders: [], slack: null, telegram: null, ntfy_topic: null, created_at: 0 };
}

/** Somebody leaves, joins under a name that another has had, or changes groups. The recount may be cut short. */
export async function changePeople(world: World, { inbox }) {
  const { random, facts } = world;
  const name = random.pick(["ben", "cfo", "fay", "gil"]);
  const [leaves, groups, newId] = [
    random.chance(0.5),
    random.chance(0.7) ? ["finance"] : [],
    world.newId(`per_${name}`),
  ];
  await inbox.store.write(async (db) => {
    const before = await findPerson(db, name);
    await noteRecount(db, world.newId("rec"), [...new Set(["finance", ...before?.inboxes ?? []])]);
    if (before && leaves) {
      await deletePersonRows(db, name);
      return await retireName(db, name);
    }
    facts.people.add(before?.id ?? newId);
    await savePerson(db, settingsOf(before?.id ?? newId, name, groups));
  });
  if (random.chance(0.7)) await finishRecounts(inbox);
}

export async function reassignAtRandom({ random, tables }: World, { inbox }) {
  const request = random.pick(tables.requests.filter(({ status, routing }) => status === "pending" && routing));
  const handing = { to: [random.pick(["ben", "ana"]), "finance"].slice(0, 1 + random.below(2)), reason: "Gone." };
  if (!request) return;
  await reassignRequest(inbox, request.id, handing, { kind: "user", name: "admin" })
    .catch((error) => error.extra?.field?.startsWith("to") || Promise.reject(error));
}

export async function formTeam(world: World) {
  await loadConditions();
  await world.database.write(async (db) => {
    for (const [name, groups] of Object.entries(GROUPS)) {
      world.facts.people.add(`per_${name}`);
      await savePerson(db, settingsOf(`per_${name}`, name, groups));
    }
  });
  world.facts.hasTeam = true;
  changePolicyFile(world);
  for (const process of world.processes) await world.run(process.reload());
}
