import { RequestKind, type Usage, VERSION } from "../contract/mod.ts";
import { ModelError, type Models } from "../models/model.ts";
import { type Backlog, readBacklog } from "../store/backlog.ts";
import { TARGET_KINDS } from "../store/outbox.ts";
import type { Store } from "../store/store.ts";
import { retryCounts } from "../support/backoff.ts";
import { withHealthTimeout } from "./health.ts";
import { Counter, gauge, Histogram } from "./prometheus.ts";

/** The labels under which each event that ends a turn is counted. */
const TURN_END_LABELS = new Map(["completed", "failed", "cancelled"].map((status) => [`turn_${status}`, { status }]));

function backlogText({ running, waiting, retrying, ready, pending, deliveries }: Backlog, now: number): string {
  const age = (since: number | null | undefined): number => since ? Math.max(0, now - since) / 1000 : 0;
  const kinds = RequestKind.options.map((kind) => ({ kind, found: pending.find((it) => it.kind === kind) }));
  return [
    gauge("holdpoint_turns", "Unfinished turns in the database, less those queued behind another.", [
      [{ state: "ready" }, ready.count],
      [{ state: "running" }, running],
      [{ state: "waiting" }, waiting],
      [{ state: "retrying" }, retrying],
    ]),
    gauge("holdpoint_ready_turn_age_seconds", "The longest wait of a turn for a server to run it.", age(ready.since)),
    gauge(
      "holdpoint_pending_requests",
      "Pending requests in the database.",
      kinds.map(({ kind, found }) => [{ kind }, found?.count ?? 0]),
    ),
    gauge(
      "holdpoint_pending_request_age_seconds",
      "The age of the oldest pending request.",
      kinds.map(({ kind, found }) => [{ kind }, age(found?.since)]),
    ),
    gauge(
      "holdpoint_queued_deliveries",
      "Deliveries in the outbox.",
      deliveries.map(({ kind, count }) => [{ kind }, count]),
    ),
    gauge(
      "holdpoint_queued_delivery_age_seconds",
      "The age of the oldest delivery in the outbox.",
      deliveries.map(({ kind, since }) => [{ kind }, age(since)]),
    ),
  ].join("");
}

function retriesText(): string {
  const kinds = [...retryCounts()];
  const failures = new Counter(
    "holdpoint_peer_failures_total",
    "Failed attempts to reach another program.",
    TARGET_KINDS.map((kind) => ({ kind })),
  );
  for (const [kind, counts] of kinds) failures.add({ kind }, counts.failures);
  return failures.text() + gauge(
    "holdpoint_failing_peers",
    "Other programs that this server is backing off from.",
    kinds.map(([kind, { failing }]) => [{ kind }, failing]),
  );
}

/** What this process has done since it started, and what the database holds at the moment of a scrape. */
export class Metrics {
  readonly #turnsEnded = new Counter("holdpoint_turns_ended_total", "Turns that this server ended.", [
    ...TURN_END_LABELS.values(),
  ]);
  readonly #commits = new Histogram(
    "holdpoint_commit_seconds",
    "The time from asking for a write until it is on disk.",
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
  );
  readonly #modelCalls = new Histogram(
    "holdpoint_model_call_seconds",
    "The time from calling a model until its reply ends.",
    [0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300],
  );
  readonly #modelTokens = new Counter(
    "holdpoint_model_tokens_total",
    "Tokens of this server's model calls. The type input includes cache_read and cache_write.",
    [],
  );

  constructor(
    private readonly store: Store,
    private readonly streams: { count: number },
    private readonly polls: { count: number },
  ) {
    store.afterWrite((seconds, error) => {
      if (!error) this.#commits.observe(seconds);
    });
    store.afterCommit(({ events }) => {
      for (const { type } of events) {
        const labels = TURN_END_LABELS.get(type);
        if (labels) this.#turnsEnded.add(labels);
      }
    });
  }

  #countTokens(provider: string, usage: Usage | undefined): void {
    for (const [type, tokens] of Object.entries(usage ?? {})) this.#modelTokens.add({ provider, type }, tokens);
  }

  /** Wraps `models` to time each call and count its tokens. The label is the provider, since clients can invent any number of models. */
  timed(models: Models): Models {
    return {
      whyUnavailable: (name) => models.whyUnavailable(name),
      whyMisnamed: (name) => models.whyMisnamed(name),
      readyProviders: () => models.readyProviders(),
      open: (name, script) => {
        const model = models.open(name, script);
        const provider = model.name.split("/")[0]!;
        return {
          ...model,
          reply: async (request) => {
            const began = performance.now();
            let outcome = "failed";
            try {
              const reply = await model.reply(request);
              outcome = "replied";
              this.#countTokens(provider, reply.usage);
              return reply;
            } catch (error) {
              if (error instanceof ModelError) this.#countTokens(provider, error.usage);
              throw error;
            } finally {
              if (request.signal.aborted) outcome = "stopped";
              this.#modelCalls.observe((performance.now() - began) / 1000, { provider, outcome });
            }
          },
        };
      },
    };
  }

  /** The reply to a scrape. While the database is down it still succeeds, without the gauges that are read from it. */
  async text(): Promise<string> {
    const backlog = await withHealthTimeout(this.store.read(readBacklog)).catch(() => null);
    return [
      gauge("holdpoint_build_info", "The version of this server.", [[{ version: VERSION }, 1]]),
      gauge("holdpoint_database_up", "Whether the database answered this scrape.", backlog ? 1 : 0),
      backlog ? backlogText(backlog, this.store.database.now()) : "",
      this.#turnsEnded.text(),
      this.#commits.text(),
      this.#modelCalls.text(),
      this.#modelTokens.text(),
      retriesText(),
      gauge("holdpoint_open_streams", "Event streams open on this server.", this.streams.count),
      gauge("holdpoint_open_polls", "Requests that this server is holding for ?wait=.", this.polls.count),
      gauge("process_resident_memory_bytes", "Resident memory of this server.", Deno.memoryUsage().rss),
    ].join("");
  }
}
