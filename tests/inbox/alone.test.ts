/** The inbox on a bare store, with an origin that is no engine: there is no turn, call or tool anywhere. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { Redactor } from "../../src/config/secrets.ts";
import { invalid } from "../../src/contract/mod.ts";
import { expireRequest } from "../../src/inbox/expiry.ts";
import { openRequest } from "../../src/inbox/open.ts";
import { resolveRequest } from "../../src/inbox/resolve.ts";
import { getRequest } from "../../src/store/requests.ts";
import { TimerLoop } from "../../src/store/timer-loop.ts";
import { systemClock } from "../../src/support/clock.ts";
import { tempFolder } from "../support/files.ts";
import { ALLOW, DENY } from "../support/script.ts";
import { addSession, openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";

const ADMIN = { by: { kind: "user", name: "admin" }, surface: "api" };
const SOURCE = { origin: "test", turn_id: "", tool_call_id: "", tool: "", arguments: {} };
const ASK = { kind: "approval", title: "Ship it?", reason: null, detail: { grant: null } };

async function openInbox({ timeoutSeconds = 0, ...overrides } = {}) {
  const resources = new AsyncDisposableStack();
  const store = resources.use(await openStore(`file:${join(resources.use(tempFolder()).path, "db")}`));
  const heard = [];
  const hear = (how) => (_change, { status, answer }) => void heard.push({ how, status, answer });
  const origin = { accept: () => hear("accepted"), refuse: hear("refused"), ...overrides };
  const inbox = {
    store,
    changes: store,
    redactor: new Redactor([]),
    origins: { test: origin },
    policy: { current: { approvers: [] } },
    examine: () => Promise.resolve(() => null),
  };
  const handlers = { request_expiry: (change, id) => expireRequest(inbox, change, id) };
  resources.adopt(new TimerLoop(store, store, systemClock, handlers), (loop) => loop.stop()).start();
  const session = await addSession(store);
  const { id } = await store.change(session.id, (change) => openRequest(change, SOURCE, ASK, timeoutSeconds));
  return {
    heard,
    answer: (answer) => resolveRequest(inbox, id, answer, ADMIN),
    status: async () => (await store.read((db) => getRequest(db, id))).status,
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

Deno.test("of racing answers, the origin is handed the one that wins", async () => {
  await using inbox = await openInbox();
  const [allow, deny] = await Promise.allSettled([inbox.answer(ALLOW), inbox.answer(DENY)]);
  const [winner, loser] = allow.status === "fulfilled" ? [allow, deny] : [deny, allow];
  assert.equal(loser.reason.code, "already_closed");
  const how = winner === allow ? "accepted" : "refused";
  assert.deepEqual(inbox.heard, [{ how, status: "resolved", answer: winner.value.answer }]);
});

Deno.test("an answer that the origin cannot act on leaves the request pending", async () => {
  await using inbox = await openInbox({ accept: () => Promise.reject(invalid("arguments", "will not do")) });
  await assert.rejects(inbox.answer(ALLOW), { status: 422 });
  assert.equal(await inbox.status(), "pending");
});

Deno.test("a request closes only in the commit in which its origin takes the answer", async () => {
  await using inbox = await openInbox({ refuse: () => Promise.reject(new Error("not now")) });
  await assert.rejects(inbox.answer(DENY), /not now/);
  assert.equal(await inbox.status(), "pending");
});

Deno.test("the origin is told of an expiry", async () => {
  await using inbox = await openInbox({ timeoutSeconds: 0.01 });
  await until("the request expires", async () => await inbox.status() === "expired");
  assert.deepEqual(inbox.heard, [{ how: "refused", status: "expired", answer: null }]);
});
