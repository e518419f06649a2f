import assert from "node:assert/strict";
import { problemText } from "../../../src/surfaces/web/page/text/errors.js";

Deno.test("the page words a refusal by its own labels, and leaves out advice for programs", () => {
  for (
    const [field, why, words] of [
      ["budget.tokens", "Invalid input: expected int, received number", "“Budget in tokens” must be a whole number."],
      ["groups[2]", "that group is spelled Ops", "“Groups”: that group is spelled Ops."],
      [
        "workspace",
        "you have no folders. Ask an admin for one, or send builtin_tools: []",
        "“Workspace”: you have no folders. Ask an admin for one.",
      ],
    ]
  ) assert.equal(problemText({ message: `${field}: ${why}`, extra: { field } }), words);
});
