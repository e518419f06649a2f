import assert from "node:assert/strict";
import type { Channel } from "../../../src/notify/chat/channel.ts";
import { listen } from "../../../src/notify/chat/listen.ts";
import { openSlack } from "../../../src/notify/chat/slack.ts";
import { openTelegram } from "../../../src/notify/chat/telegram.ts";
import { retryCounts } from "../../../src/support/backoff.ts";
import { until } from "../../support/wait.ts";
import { mockSlack, SLACK_APP_TOKEN } from "./mock-slack.ts";
import { mockTelegram, TELEGRAM_TOKEN } from "./mock-telegram.ts";

/** Listens until two failures have been counted, and gives the errors in the log. No event comes, so it has no inbox. */
async function errorsOf(channel: Channel): Promise<string[]> {
  const failures = () => retryCounts().get(`${channel.format.name}_listener`)?.failures ?? 0;
  const before = failures();
  const errors: string[] = [];
  const stopping = new AbortController();
  const log = (_level, _message, { error }) => errors.push(error);
  const listening = listen({ ...channel, hasOneListener: false }, null!, null!, log, stopping.signal);
  try {
    await until("it has failed twice", () => failures() >= before + 2);
  } finally {
    stopping.abort();
    await listening;
  }
  return errors;
}

const DISCONNECTS = [
  ["too_many_websockets", 2, "Slack ended the connection: too_many_websockets"],
  ["refresh_requested", 3, "It ends each connection at once"],
] as const;

for (const [reason, connections, error] of DISCONNECTS) {
  Deno.test(`Slack's ${reason} on every connection is backed off from, and logged once`, async () => {
    using slack = mockSlack();
    let opened = 0;
    slack.intercept = () => void opened++;
    slack.afterHello = [{ type: "disconnect", reason }];
    const channel = openSlack({ api_url: slack.url, app_token_env: "TOKEN" }, { TOKEN: SLACK_APP_TOKEN });
    assert.deepEqual(await errorsOf(channel), [error]);
    assert.equal(opened, connections);
  });
}

Deno.test("Telegram polls that come back empty at once are backed off from, and logged once", async () => {
  using telegram = mockTelegram();
  let polls = 0;
  telegram.intercept = () => (polls++, Response.json({ ok: true, result: [] }));
  const channel = openTelegram({ api_url: telegram.url, token_env: "TOKEN" }, { TOKEN: TELEGRAM_TOKEN });
  assert.deepEqual(await errorsOf(channel), ["It ends each connection at once"]);
  assert.equal(polls, 3);
});
