import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
  describeAction,
  describeCard,
  describeOutcome,
  fieldsToAsk,
  initialValues,
} from "../../src/contract/cards/mod.ts";
import { Answer, RequestKind } from "../../src/contract/mod.ts";
import { askInForm } from "../../src/surfaces/acp/forms.ts";
import { askPermission } from "../../src/surfaces/acp/permissions.ts";
import { ask } from "../../src/surfaces/cli/cards/mod.ts";
import { sampleRequest } from "../support/requests.ts";

const OPENED = "2030-01-01T00:00:00.000Z";
const COLOUR = { id: "q0", header: null, question: "Colour?", options: [], allow_text: true, multi: false };
const DETAILS = {
  approval: { grant: "Run this exact command: ls", command: "ls", cwd: "/work" },
  question: { questions: [COLOUR] },
  directory: { path: "/data", writable: true },
  network: { hosts: [{ host: "a.test:443", blocked_seconds_ago: 70 }] },
  install: { name: "jot", version: "1.2", summary: "Takes notes" },
  recovery: { started_at: OPENED },
  budget: { budget: { tokens: 1000 }, spent: { tokens: 1200, usd: 0 } },
  form: { schema: { properties: { count: { type: "integer", default: 1 } } } },
};

function request(kind, more = {}) {
  return sampleRequest({ kind, detail: DETAILS[kind], created_at: OPENED, ...more });
}

/** Types `lines` at a card in the terminal. */
async function typeAt(card, ...lines) {
  const shown = [];
  const answer = await ask(card, "/work", (prompt) => {
    shown.push(prompt.title, ...prompt.lines);
    return prompt.read(lines.shift()).answer;
  });
  return { answer, screen: shown.join("\n") };
}

const CALL = { fields: { toolCallId: "call" }, texts: [] };

for (const kind of RequestKind.options) {
  Deno.test(`the ${kind} card can be denied, and sends only valid answers under distinct keys`, () => {
    const { actions, form } = describeCard(request(kind));
    assert.deepEqual(actions.at(-1).answer, { decision: "deny" });
    for (const { answer } of actions) Answer.parse(answer);
    Answer.parse(form.answer(initialValues(form.fields)));
    const keys = actions.flatMap(({ keys }) => keys);
    assert.deepEqual([...new Set(keys)], keys);
  });
}

Deno.test("an approval without a grant offers nothing for the session", () => {
  const { actions, form } = describeCard(request("approval", { detail: { grant: null } }));
  assert.deepEqual(actions.map(({ id }) => id), ["allow", "deny"]);
  assert.deepEqual(form.fields, []);
});

Deno.test("a diff takes the place of the arguments that it shows", () => {
  const detail = { grant: null, path: "/work/a", diff: "@@ -0,0 +1 @@\n+hi\n" };
  const given = { path: "a", content: "hi\n" };
  const { body, editable } = describeCard(request("approval", { detail, arguments: given }));
  assert.deepEqual(body[0].arguments, { path: "a" });
  assert.deepEqual(editable.arguments, given);
});

Deno.test("a folder request that names no folder cannot be allowed until one is given", () => {
  const card = describeCard(request("directory", { detail: { path: null, writable: false } }));
  assert.deepEqual(card.actions.map(({ id }) => id), ["deny"]);
  assert.deepEqual(fieldsToAsk(card).map(({ id }) => id), ["path"]);
});

Deno.test("the age of a blocked site includes the time since the request opened", () => {
  const { body } = describeCard(request("network"), Date.parse(OPENED) + 60_000);
  assert.equal(body[0].items[0].note, "the sandbox blocked it 2 minutes ago");
});

Deno.test("an outcome says how a request was closed and what was said", () => {
  const by = { kind: "user", name: "phone" };
  const closed = (answer) => describeOutcome(request("approval", { status: "resolved", answer, resolved_by: by }));
  assert.partialDeepStrictEqual(closed({ decision: "deny", reason: "no" }), { result: "denied", said: "no", by });
  assert.equal(closed({ decision: "allow", scope: "session" }).phrase, "allowed for the session");
  assert.equal(closed({ decision: "allow", arguments: {} }).phrase, "allowed with an edit");
  assert.partialDeepStrictEqual(closed({ answers: { a: ["S", "M"], b: "80" } }), { said: "S, M; 80" });
  assert.deepEqual(describeOutcome(request("approval", { status: "expired" })), { result: "expired" });
  assert.equal(describeOutcome(request("approval")), null);
});

Deno.test("a kind from a newer server can be read and answered in a terminal", async () => {
  const { answer, screen } = await typeAt(describeCard(request("refund", { detail: { usd: 5 } })), "y");
  assert.match(screen, /refund[^]*A title[^]*usd:\S* 5/);
  assert.deepEqual(answer, { decision: "allow" });
});

Deno.test("a kind from a newer server can be read and answered in an editor", async () => {
  const offered = [];
  const choose = (choice) => {
    offered.push(choice);
    return { outcome: { outcome: "selected", optionId: "deny" } };
  };
  const card = describeCard(request("refund", { detail: { usd: 5 } }));
  assert.deepEqual(await askPermission({ choose }, "A title", card, CALL), { decision: "deny" });
  assert.match(offered[0].description, /usd: 5/);
});

function cardWithEveryField() {
  const card = describeCard(request("question"));
  const fields = [
    ...card.form.fields,
    { type: "text", id: "count", label: "How many?", initial: "3", required: false },
    { type: "flag", id: "gift", label: "A gift?", description: "Wrap it", initial: false },
  ];
  return { ...card, form: { ...card.form, fields } };
}

Deno.test("a terminal asks each type of field in turn", async () => {
  const { answer } = await typeAt(cardWithEveryField(), "Red", "-", "Y");
  assert.deepEqual(answer, { answers: { q0: "Red", count: "3", gift: true } });
});

Deno.test("an editor gets each type of field in one form", async () => {
  const fill = ({ properties, required }) => {
    assert.partialDeepStrictEqual(properties, { count: { type: "string", default: "3" }, gift: { type: "boolean" } });
    assert.deepEqual(required, ["q0"]);
    return { action: "accept", content: { q0: "Red", gift: true } };
  };
  const answer = await askInForm({ fill }, cardWithEveryField(), CALL);
  assert.deepEqual(answer, { answers: { q0: "Red", count: "3", gift: true } });
});

const BEHIND_GATEWAY = {
  origin: "gateway",
  tool: "mcp__shop__pay",
  requested_by: { kind: "user", name: "cursor", person: "ana" },
  gateway: { server: "shop", last_waited_at: OPENED, last_ran_at: OPENED },
};

Deno.test("a card of the gateway says whose agent calls which tool, and when it last waited and ran", () => {
  for (const kind of ["approval", "recovery", "form"]) {
    const { facts, body } = describeCard(
      request(kind, { ...BEHIND_GATEWAY, ...kind === "approval" && { detail: {} } }),
    );
    assert.deepEqual(body.filter(({ type }) => type === "call").map(({ tool }) => tool), ["mcp__shop__pay"]);
    assert.deepEqual(facts.filter(({ essential }) => essential).map(({ label, text }) => `${label}: ${text}`), [
      "Asked by: cursor",
      "Agent of: ana",
      "MCP server: shop",
      "The same call last ran: 2030-01-01 00:00:00 UTC",
      "Its agent last waited: 2030-01-01 00:00:00 UTC",
    ]);
  }
});

Deno.test("an allowed call of the gateway that was never sent says why, and not that it ran", () => {
  const outcome = { status: "failed", result: "Not run: its token was revoked." };
  for (const [claimed_at, words] of [[null, "It was not run"], [OPENED, "It failed: Not run"]]) {
    const allowed = request("approval", { ...BEHIND_GATEWAY, claimed_at, outcome });
    assert.equal(describeAction(allowed), `${words}: its token was revoked.`);
  }
});

Deno.test("the card modules, which the page loads, import no code from outside their folder", () => {
  const folder = fileURLToPath(new URL("../../src/contract/cards/", import.meta.url));
  const imported = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".ts")).flatMap((name) => {
    const code = stripTypeScriptTypes(readFileSync(join(folder, name), "utf8"));
    return [...code.matchAll(/\b(?:from|import) "([^"]+)"/g)].map(([, specifier]) =>
      specifier.startsWith(".") ? resolve(folder, name, "..", specifier) : specifier
    );
  });
  assert.ok(imported.length > 0);
  assert.deepEqual(imported.filter((path) => !path.startsWith(folder)), []);
});
