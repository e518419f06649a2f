import assert from "node:assert/strict";
import { compileSchema } from "../../src/support/json-schema.ts";

const DRAFT_7 = "http://json-schema.org/draft-07/schema#";
const field = (schema, root = {}) => compileSchema({ type: "object", properties: { v: schema }, ...root });
const kindOf = (check, v) => check({ v }).kind;

Deno.test("a fault names its field, in plain words", () => {
  const check = compileSchema({
    required: ["name"],
    additionalProperties: false,
    properties: { rows: { items: { properties: { n: { type: "integer" }, c: { enum: ["a", "b"] } } } } },
  });
  assert.deepEqual(check({ rows: [{ n: "1", c: "x" }], extra: 1 }).faults, [
    { path: ["name"], why: "is required" },
    { path: ["extra"], why: "is not a known field" },
    { path: ["rows", 0, "n"], why: "must be a whole number" },
    { path: ["rows", 0, "c"], why: 'must be one of "a","b"' },
  ]);
});

Deno.test("a tuple is read in its schema's own dialect", () => {
  const members = [{ type: "string" }, { type: "number" }];
  const checks = {
    "2020-12, unnamed": field({ prefixItems: members, items: false }),
    "draft 7": field({ items: members, additionalItems: false }, { $schema: DRAFT_7 }),
    "draft 7, unnamed": field({ items: members, additionalItems: false }),
    "2019-09": field({ items: members, unevaluatedItems: false }, {
      $schema: "https://json-schema.org/draft/2019-09/schema",
    }),
  };
  for (const [dialect, check] of Object.entries(checks)) {
    assert.equal(kindOf(check, ["a", 1]), "valid", dialect);
    assert.equal(kindOf(check, [1, "a"]), "invalid", dialect);
    assert.equal(kindOf(check, ["a", 1, 2]), "invalid", dialect);
  }
});

Deno.test("a recursive schema checks a tree", () => {
  const node = { type: "object", properties: { children: { items: { $ref: "#/$defs/node" } } } };
  const check = field({ $ref: "#/$defs/node" }, { $defs: { node } });
  assert.equal(kindOf(check, { children: [{ children: [{}] }] }), "valid");
  assert.deepEqual(check({ v: { children: [{ children: [5] }] } }).faults[0].path, ["v", "children", 0, "children", 0]);
});

Deno.test("a pattern that would backtrack for ever is decided", () => {
  const check = field({ pattern: "^(\\w+\\s*)+$" });
  assert.equal(kindOf(check, "a".repeat(5000) + "!"), "invalid");
  assert.equal(kindOf(check, "two words"), "valid");
});

Deno.test("patterns in Python's and JavaScript's spellings both work", () => {
  assert.equal(kindOf(field({ pattern: "^(?P<id>[a-z\\_]+)$" }), "a_b"), "valid");
  assert.equal(kindOf(field({ pattern: "^(?<id>[\\u00e0-\\u00ff]\\p{L})$" }), "éa"), "valid");
  const uuid = field({ pattern: "^[0-9a-f]{8}-([0-9a-f]{4}-){3}[0-9a-f]{12}$" });
  assert.equal(kindOf(uuid, crypto.randomUUID()), "valid");
});

Deno.test("a pattern that RE2 refuses leaves unchecked only the values that meet it", () => {
  const check = field({ not: { pattern: "^(?!a)" } }, { required: ["id"] });
  assert.deepEqual(check({ id: 1, v: "a" }), { kind: "unchecked", why: "the pattern ^(?!a) is not supported" });
  assert.equal(check({}).kind, "invalid");
});

Deno.test("a check that would take too long is given up", () => {
  const doubling = Object.fromEntries(Array.from({ length: 40 }, (_, n) => {
    const next = { $ref: `#/$defs/d${n + 1}` };
    return [`d${n}`, { anyOf: [next, next] }];
  }));
  const many = (length, make) => Array.from({ length }, (_, n) => make(n));
  const cases = {
    "references that double": [field({ $ref: "#/$defs/d0" }, { $defs: { ...doubling, d40: { type: "null" } } }), 1],
    "a reference to itself": [field({ allOf: [{ $ref: "#/properties/v" }] }), 1],
    "unique objects": [field({ uniqueItems: true }), many(50_000, (n) => ({ n }))],
    "a long enum": [field({ items: { enum: many(5000, (n) => n) } }), many(100_000, () => 4999)],
    "a large pattern": [field({ pattern: "(a|b){900}c" }), "a".repeat(500_000)],
    "a long name": [field({ additionalProperties: { items: { type: "null" } } }), { ["~".repeat(9999)]: [1] }],
    "errors that pile up": [
      field({ items: { $ref: "#/$defs/a" } }, { $defs: { a: { type: "null" } } }),
      many(90_000, () => 1),
    ],
  };
  for (const [name, [check, value]] of Object.entries(cases)) assert.equal(kindOf(check, value), "unchecked", name);
});

Deno.test("a large ordinary value is checked", () => {
  const row = { type: "object", required: ["id"], properties: { id: { type: "integer" }, text: { maxLength: 200 } } };
  const rows = Array.from({ length: 5000 }, (_, id) => ({ id, text: "x".repeat(100) }));
  assert.equal(kindOf(field({ items: row }), rows), "valid");
});

Deno.test("a schema that cannot be used is refused with the reason", () => {
  const properties = Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`p${n}`, { type: "string" }]));
  assert.throws(() => compileSchema({ properties }), /too large to compile/);
  assert.throws(() => compileSchema({ oneOf: Array(900).fill({ type: "string" }) }), /too large to compile/);
  assert.throws(() => compileSchema({ $id: "../a/".repeat(9000) }), /name or reference of over/);
  assert.throws(() => compileSchema({ description: "x".repeat(200_000) }), /over the limit/);
  assert.throws(() => field({ $ref: "other.json" }), /can't resolve reference other.json/);
});

Deno.test("names that every object inherits are not taken for fields, and $async changes nothing", () => {
  const check = compileSchema({ $async: true, required: ["constructor"] });
  assert.deepEqual(check({}).faults, [{ path: ["constructor"], why: "is required" }]);
});
