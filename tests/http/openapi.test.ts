import assert from "node:assert/strict";
import { Ajv2020 } from "ajv/dist/2020.js";
import { ROUTES } from "../../routes/mod.ts";
import { openApiDocument } from "../../src/http/openapi.ts";

const { paths, components } = openApiDocument(ROUTES);

Deno.test("a request body that has a required field is required", () => {
  assert.equal(paths["/v1/sessions/{id}/prompts"].post.requestBody.required, true);
  assert.equal(paths["/v1/tokens"].post.requestBody.required, true);
});

Deno.test("a request body whose fields are all optional may be left out", () => {
  assert.equal(paths["/v1/sessions"].post.requestBody.required, false);
});

for (const path of ["/v1/sessions/{id}/events", "/v1/inbox/events"]) {
  Deno.test(`the stream of ${path} has a schema that takes each kind of frame, and nothing else`, () => {
    const { schema } = paths[path].get.responses[200].content["text/event-stream"];
    const fits = new Ajv2020({ strict: false, validateFormats: false }).compile({ ...schema, components });
    const envelope = { seq: 1, session_id: "ses_1", turn_id: "turn_1", at: "2026-01-01T00:00:00.000Z" };
    assert.ok(fits({ ...envelope, type: "turn_completed", data: { reply: "Done." } }));
    assert.ok(fits({ type: "open_requests", items: [] }));
    assert.ok(fits({ type: "reset" }));
    assert.ok(!fits({ ...envelope, type: "turn_completed", data: {} }));
    assert.ok(!fits({ type: "open_requests" }));
  });
}
