import assert from "node:assert/strict";

/** Whose yes should count, worked out from who was in the team at each commit and without the product's addresses. */
export class VoterFacts {
  /** The people after each commit. */
  readonly #teams = [];
  /** By request, then by person: the commit after which they first sent a yes. */
  readonly #yeses = new Map();
  /** By request: each name that it was sent to, and at which commit. */
  readonly #sentTo = new Map();
  /** By request: those whose yes counted when it was last allowed. */
  readonly #counting = new Map();

  sendsYes(requestId, personId) {
    const yeses = this.#yeses.get(requestId) ?? new Map();
    if (personId && !yeses.has(personId)) yeses.set(personId, Math.max(0, this.#teams.length - 1));
    this.#yeses.set(requestId, yeses);
  }

  counting(requestId) {
    return this.#counting.get(requestId) ?? [];
  }

  follow(before, after) {
    const now = this.#teams.push(after.people) - 1;
    for (const { id, routing, status, resolved_by, votes } of after.requests.filter((it) => it.routing)) {
      const earlier = before.requests.find((it) => it.id === id);
      const sentTo = this.#sentTo.get(id) ?? [];
      this.#sentTo.set(id, sentTo);
      const hasEscalated = routing.escalated && !earlier?.routing?.escalated;
      const wasHandedOn = after.events.slice(before.events.length)
        .some(({ data }) => data.request?.id === id && (data.cause === "reassignment" || !earlier));
      const names = [...hasEscalated ? routing.escalate_to : [], ...wasHandedOn ? routing.reassigned ?? [] : []];
      sentTo.push(...names.map((name) => ({ name, at: now })));
      const { by, decision, at } = votes.at(-1) ?? {};
      if (decision === "allow" && !earlier?.votes.some((it) => it.at === at && it.by.person_id === by.person_id)) {
        const teams = this.#countingSince(id, by.person_id, sentTo);
        assert.ok(teams.flat().includes(by.person_id), `${id} took a vote from ${by.person_id}`);
      }
      if (status !== "resolved" || earlier?.status !== "pending") continue;
      const teams = this.#countingSince(id, resolved_by.person_id, sentTo);
      this.#counting.set(id, teams.reduce((most, team) => team.length > most.length ? team : most, []));
    }
  }

  /** Those whose yes counted, at each commit since the voter sent theirs: it may have been worked out at any of them. */
  #countingSince(id, voter, sentTo) {
    const yeses = this.#yeses.get(id) ?? new Map();
    const counts = (person) =>
      yeses.has(person.id) &&
      (person.groups.includes("finance") || sentTo.some(({ name, at }) => this.#isHolder(person, name, at)));
    return this.#teams.slice(yeses.get(voter) ?? Infinity).map((team) => team.filter(counts).map((it) => it.id));
  }

  /** Whether they had the name at about that commit, or were the first to have it afterwards. */
  #isHolder({ id }, name, at) {
    const holderFrom = (commit) => this.#teams.slice(Math.max(0, commit)).flat().find((it) => it.name === name)?.id;
    return holderFrom(at - 1) === id || holderFrom(at) === id;
  }
}
