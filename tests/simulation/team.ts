import { savePerson } from "../../src/store/people.ts";
import { loadConditions } from "../../src/support/conditions/mod.ts";
import type { World } from "./world.ts";

/** A run with people, whose policy is reloaded as it goes. Ana prompts, and is in finance too. */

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

export function changePolicyFile(world: World) {
  world.policyFile = world.random.pick(POLICIES);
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

export function randomVoter({ random }: World) {
  const person = random.pick(VOTERS);
  const name = random.pick(["laptop", "phone"]);
  return {
    by: { kind: "user", name, id: `tok_${person}_${name}`, person, ...person && { person_id: `per_${person}` } },
    surface: "api",
    isAdmin: true,
  };
}

export async function formTeam(world: World) {
  await loadConditions();
  await world.database.write(async (db) => {
    for (const [name, groups] of Object.entries(GROUPS)) {
      const accounts = { slack: null, telegram: null, ntfy_topic: null };
      await savePerson(db, { id: `per_${name}`, name, groups, folders: [], ...accounts, created_at: 0 });
    }
  });
  world.facts.hasTeam = true;
  changePolicyFile(world);
  for (const process of world.processes) await world.run(process.reload());
}
