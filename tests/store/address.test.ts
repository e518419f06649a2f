import assert from "node:assert/strict";
import { serverAddress } from "../../src/store/drivers/address.ts";

Deno.test("a database URL gives a label with no secret, and each spelling of its secrets", () => {
  const cases = {
    "postgres://u:a%40b@db:5432/hp": { kind: "postgres", label: "db:5432/hp", secrets: ["a%40b", "a@b"] },
    " PostgreSQL://u@db/hp?password=x\n": { kind: "postgres", label: "db/hp", secrets: ["x"] },
    "postgres://u@/hp?host=/run/pg": { kind: "postgres", label: "/run/pg/hp", secrets: [] },
    "libsql://db.example/?authToken=t": { kind: "libsql", label: "db.example", secrets: ["t"] },
  };
  for (const [url, expected] of Object.entries(cases)) {
    assert.deepEqual(serverAddress(url), { ...expected, url: url.trim() });
  }
});

Deno.test("a password that needs escaping is refused with advice, and is not repeated", () => {
  for (const password of ["se#cret", "se/cret", "12/cret", "12?cret", "12#cret"]) {
    assert.throws(
      () => serverAddress(`postgres://u:${password}@db/hp`),
      ({ message }) => /write # as %23/.test(message) && !message.includes("cret"),
    );
  }
});

Deno.test("a URL of another kind of database is refused by its scheme", () => {
  assert.throws(() => serverAddress("mysql://u:secret@db/hp"), /cannot begin with mysql: \(/);
});
