import assert from "node:assert/strict";
import * as fc from "fast-check";
import { layOut, messageFor } from "../../../src/notify/chat/message.ts";
import { OWN_WORDS_SIZE } from "../../../src/notify/chat/channel.ts";
import { ntfyFormat } from "../../../src/notify/chat/ntfy-format.ts";
import { exact } from "../../../src/support/visible.ts";
import { sampleRequest } from "../../support/requests.ts";

const ROOM = 2500;
const FORMAT = { ...ntfyFormat(), roomBeside: () => ROOM - OWN_WORDS_SIZE, buttons: 25, takesReplies: true };
const READER = { person: "reader", isReminder: true, publicUrl: "https://holdpoint.invalid" };

const choicesOf = (more: object) => layOut(sampleRequest(more), FORMAT).choices.map(({ id }) => id);

Deno.test("a message fits its room, and offers Allow only with the whole command in it", () => {
  const text = fc.tuple(fc.constantFrom("a", "é", "😀", "\u202e", "a\n"), fc.integer({ min: 1, max: 2200 }))
    .map(([unit, count]) => unit.repeat(count));
  const property = fc.property(text, text, (command, task) => {
    const votes = [{ by: { person: "voter" }, decision: "allow", reason: task }];
    const asked = sampleRequest({
      detail: { command },
      context: { task, explanation: task },
      to: ["all"],
      quorum: 2,
      votes,
    });
    const { heading, parts, hint, link, buttons } = messageFor(asked, layOut(asked, FORMAT), FORMAT, READER);
    const drawn = [heading, ...parts.flatMap(({ label, text }) => [`${label ?? ""}:`, text]), hint, link].join("\n");
    assert.ok(FORMAT.sizeOf(drawn) <= ROOM && drawn.isWellFormed());
    const isShown = parts.some(({ label, text }) => label === "Command" && text === exact(command));
    assert.ok(buttons.some(({ choice }) => choice === "allow") ? isShown : link);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

Deno.test("long arguments or a long diff take Allow away, and a long context does not", () => {
  const long = "x".repeat(5000);
  assert.deepEqual(choicesOf({ arguments: { text: long } }), ["deny"]);
  assert.deepEqual(choicesOf({ detail: { path: "/work/a", diff: long } }), ["deny"]);
  assert.deepEqual(choicesOf({ context: { task: long, explanation: long } }), ["allow", "deny"]);
});

Deno.test("a message names attachments, and has a link in place of Allow", () => {
  const request = sampleRequest({
    attachments: [{ id: "file_1", name: "plan.txt", media_type: "text/plain", bytes: 9 }],
  });
  const { parts, hint, link, buttons } = messageFor(request, layOut(request, FORMAT), FORMAT, READER);
  assert.deepEqual(parts.find(({ label }) => label === "Attachments").text, '"plan.txt" (text/plain, 9 bytes)');
  assert.match(hint, /It has attachments/);
  assert.deepEqual([link, buttons.map(({ choice }) => choice)], [`${READER.publicUrl}/#/inbox/${request.id}`, [
    "deny",
  ]]);
});

Deno.test("a grant for the session is not offered", () => {
  assert.deepEqual(choicesOf({ detail: { command: "ls", grant: "every ls", patterns: ["ls *"] } }), ["allow", "deny"]);
});

Deno.test("several questions take neither an option nor a reply", () => {
  const question = { question: "Which?", options: [{ label: "This" }], allow_text: true, multi: false };
  const questions = [{ ...question, id: "q0" }, { ...question, id: "q1" }];
  const { choices, reply, needsLink } = layOut(sampleRequest({ kind: "question", detail: { questions } }), FORMAT);
  assert.deepEqual({ ids: choices.map(({ id }) => id), reply, needsLink }, {
    ids: ["deny"],
    reply: null,
    needsLink: true,
  });
});

Deno.test("a call of the gateway shows how it ended, but not its result", () => {
  const request = sampleRequest({
    origin: "gateway",
    status: "resolved",
    answer: { decision: "allow" },
    resolved_by: { kind: "user", name: "ana" },
    outcome: { status: "succeeded", result: "the balance" },
  });
  const message = JSON.stringify(messageFor(request, layOut(request, FORMAT), FORMAT, READER));
  assert.match(message, /allowed by ana\. It ran, and succeeded\./);
  assert.doesNotMatch(message, /balance/);
});
