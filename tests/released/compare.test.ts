import assert from "node:assert/strict";
import { textOf } from "../support/files.ts";
import { breaks } from "./compare.ts";
import { shapeOf } from "./shape.ts";

const released = () => JSON.parse(textOf(import.meta.dirname!, "0.1.0.json"));

function breaksAfter(change) {
  const later = released();
  change(later);
  return breaks(released(), later);
}

const RESOLVE = "POST /v1/inbox/{}/resolve";
const answer = (it) => it.routes[RESOLVE].body.fields;
const request = (it) => it.shared.InboxRequest.fields;
const event = (it, type) => it.shared.Event.find(({ fields }) => fields.type.enum[0] === type).fields;
const remove = (list, item) => list.splice(list.indexOf(item), 1);

function rename(fields, from, to) {
  fields[to] = fields[from];
  delete fields[from];
}

const BREAKING = {
  "GET /v1/inbox is gone": (it) => delete it.routes["GET /v1/inbox"],
  "GET /sw.js is gone": (it) => delete it.routes["GET /sw.js"],
  "POST /v1/sessions has status 200, and had 201": (it) => it.routes["POST /v1/sessions"].status = 200,
  "GET /v1/inbox has access admin, and had inbox": (it) => it.routes["GET /v1/inbox"].access = "admin",
  [`${RESOLVE} has idempotent undefined, and had true`]: (it) => delete it.routes[RESOLVE].idempotent,
  "GET /metrics gives no text/plain": (it) => delete it.routes["GET /metrics"].produces,
  "GET /v1/inbox query.kind is gone": (it) => delete it.routes["GET /v1/inbox"].query.fields["kind?"],
  [`${RESOLVE} body.scope is gone`]: (it) => delete answer(it)["scope?"],
  [`${RESOLVE} body.reason has become required`]: (it) => rename(answer(it), "reason?", "reason"),
  [`${RESOLVE} body.signature has become required`]: (it) => answer(it).signature = "string",
  [`${RESOLVE} body.scope has lost the value "once"`]: (it) => remove(answer(it)["scope?"].enum, "once"),
  [`${RESOLVE} body.path has the maxLength 10, and had 4096`]: (it) => answer(it)["path?"].maxLength = 10,
  [`${RESOLVE} body.path has the pattern "^/", and had none`]: (it) => answer(it)["path?"].pattern = "^/",
  [`${RESOLVE} body.answer cannot be array`]: (it) => answer(it)["answer?"].pop(),
  "InboxRequest.title is gone": (it) => delete request(it).title,
  "InboxRequest.title may be absent": (it) => rename(request(it), "title", "title?"),
  "InboxRequest.tool may be null, which it never was": (it) => request(it).tool = ["string", "null"],
  "InboxRequest.turn_id may be integer, which it never was": (it) => request(it).turn_id = ["string", "integer"],
  'InboxRequest.kind has lost the value "install"': (it) => remove(request(it).kind.enum, "install"),
  "InboxRequest.detail.diff is gone": (it) => delete request(it).detail[0].fields["diff?"],
  "Event(turn_queued) is gone": (it) => it.shared.Event.shift(),
  "Event(tool_output).data.text is gone": (it) => delete event(it, "tool_output").data.fields.text,
  "ProblemDocument.code is gone": (it) => delete it.shared.ProblemDocument.fields.code,
  "the tool web_fetch is gone": (it) => delete it.tools.web_fetch,
  "the tool run_shell.timeout_seconds is gone": (it) => delete it.tools.run_shell.fields["timeout_seconds?"],
  "config.toml.webhooks[].url is gone": (it) => delete it.config.fields["webhooks?"].items.fields.url,
  'config.toml.sandbox has the default "off", and had "auto"': (it) => it.config.fields["sandbox?"].default = "off",
};

for (const [message, change] of Object.entries(BREAKING)) {
  Deno.test(`a break is named: ${message}`, () => assert.deepEqual(breaksAfter(change), [message]));
}

const FACTS = {
  commands: "holdpoint run --isolated",
  variables: "HOLDPOINT_DB",
  metrics: "the gauge holdpoint_turns",
  problems: "409 already_closed for a second answer",
  client: "Client.resolve(_, _)",
};

for (const [topic, fact] of Object.entries(FACTS)) {
  Deno.test(`a loss among the ${topic} is named`, () => {
    assert.deepEqual(breaksAfter((it) => remove(it.facts[topic], fact)), [`${topic}: ${fact} is gone`]);
  });
}

const HARMLESS = {
  "a new route": (it) => it.routes["POST /v1/inbox"] = { status: 201, access: "admin" },
  "a new optional field of a body": (it) => answer(it)["note?"] = "string",
  "a wider limit": (it) => answer(it)["path?"].maxLength *= 2,
  "a new field of a reply": (it) => request(it).origin = "object",
  "a new flag": (it) => it.facts.commands.push("holdpoint run --quiet"),
  "a new event type": (it) =>
    it.shared.Event.push({ type: "object", fields: { type: { type: "string", enum: ["new"] } } }),
  "a new kind of request": (it) => {
    request(it).kind.enum.push("form");
    request(it).detail.push({ type: "object", fields: { schema: "object" } });
  },
  "null in a field that is a listed exception": (it) => {
    request(it).turn_id = ["string", "null"];
    event(it, "request_opened").turn_id = ["string", "null"];
  },
  "another name for a shared shape": (it) =>
    Object.assign(it, JSON.parse(JSON.stringify(it).replaceAll('"InboxRequest"', '"Request"'))),
  "a request described as one object for each kind": (it) => {
    const fields = request(it);
    it.shared.InboxRequest = fields.kind.enum.map((kind, at) => (
      { type: "object", fields: { ...fields, kind: { type: "string", enum: [kind] }, detail: fields.detail[at] } }
    ));
  },
};

for (const [what, change] of Object.entries(HARMLESS)) {
  Deno.test(`${what} breaks nothing`, () => assert.deepEqual(breaksAfter(change), []));
}

Deno.test("each spelling of a nullable string has the same shape", () => {
  const options = [{ type: "string" }, { type: "null" }];
  const spellings = [{ anyOf: options }, { oneOf: options }, { type: ["string", "null"] }, {
    type: "string",
    nullable: true,
  }];
  for (const schema of spellings) assert.deepEqual(shapeOf(schema), ["string", "null"]);
});
