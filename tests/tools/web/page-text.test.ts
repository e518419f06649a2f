import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Redactor } from "../../../src/config/secrets.ts";
import { pageText } from "../../../src/tools/web/page-text.ts";

const textOf = (bytes, type) =>
  pageText(
    { bytes, headers: { "content-type": type } },
    "http://127.0.0.1/",
    new Redactor([]),
    new AbortController().signal,
  );

Deno.test("a page's byte order mark outranks its Content-Type", async () => {
  for (const encoding of ["utf8", "utf16le"]) {
    assert.equal(await textOf(Buffer.from("\ufeffcafé", encoding), "text/plain; charset=iso-8859-1"), "café");
  }
});

Deno.test("a page is decoded by the charset of its meta tag", async () => {
  const page = Buffer.from('<meta charset="Shift_JIS"><p>\x93\xfa\x96\x7b</p>', "latin1");
  assert.equal(await textOf(page, "text/html"), "日本");
});

Deno.test("a page with an unknown charset is read as UTF-8", async () => {
  assert.equal(await textOf(Buffer.from("café"), "text/plain; charset=unknown"), "café");
});
