import assert from "node:assert/strict";
import { allPages, type Client, persistently } from "../../src/client/mod.ts";
import { ALLOW } from "../support/script.ts";
import type { TestServer } from "../support/server.ts";

/** The kills of a run, and the person who is asked about a healthy turn that happened to be lost in several in a row. */
export class Crashes {
  readonly kills: { from: number; to: number }[] = [];
  /** By what the turn runs. */
  readonly asked = { commands: 0, workers: 0 };

  constructor(readonly client: Client) {}

  static stopped(request) {
    return request.kind === "recovery" && Boolean(request.detail.crashes);
  }

  async kill(server: TestServer) {
    const kill = { from: Date.now(), to: Infinity };
    this.kills.push(kill);
    await server.stop();
    kill.to = Date.now();
  }

  /** Throws unless the turn's server can really have been killed that often since its last step. */
  async tryAgain({ id, session_id, created_at, detail }, runs: "commands" | "workers") {
    const events = await persistently(() => allPages((page) => this.client.events(session_id, page)));
    // A later call can be denied at any time, which is no step of the one that the turn is at.
    const isStep = ({ type, data }) => /^turn_started|^tool_started|_completed$/.test(type) && data.status !== "denied";
    const step = events.findLast(isStep)!;
    const since = this.kills.filter(({ from, to }) => to >= Date.parse(step.at) && from <= Date.parse(created_at));
    const story = events.slice(-20).map(({ at, type }) => `${at} ${type}`).join("\n");
    assert.ok(since.length >= detail.crashes, `${since.length} kills were counted as ${detail.crashes}:\n${story}`);
    await persistently((once) => this.client.resolve(id, ALLOW, once));
    this.asked[runs]++;
  }
}
