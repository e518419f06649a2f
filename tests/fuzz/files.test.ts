import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { applyPatch } from "diff";
import * as fc from "fast-check";
import { linesOf } from "../../src/support/text.ts";
import { diffOf } from "../../src/tools/files/diff.ts";
import { replaceOnce } from "../../src/tools/files/edit-file.ts";
import { findText } from "../../src/tools/files/find-text.ts";
import { rewriteJob } from "../../src/tools/files/rewrite.ts";
import { spliced } from "../../src/tools/files/splice.ts";
import { walk } from "../../src/tools/files/walk.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { git, scopeIn } from "../support/git.ts";
import { findProgram, testNeeding } from "../support/needs.ts";
import { fuzz, textFrom } from "./fuzz.ts";

const LINES = ["a", "b", "é", "\n", "\r\n"];
const toLf = (text) => text.replaceAll("\r\n", "\n");

Deno.test("the search for an edit's text finds what a plain search finds", async () => {
  const pieces = [...LINES, "\r", "a"];
  await fuzz(fc.asyncProperty(textFrom(pieces, 30), textFrom(pieces, 3, 1), async (content, text) => {
    const bytes = Buffer.from(content);
    const found = await findText(bytes, text, Infinity);
    const expected = toLf(content).split("").filter((_, at) => toLf(content).startsWith(toLf(text), at));
    assert.equal(found.length, expected.length);
    for (const { start, end } of found) assert.equal(toLf(bytes.toString("utf8", start, end)), toLf(text));
  }));
});

Deno.test("an edit changes nothing outside its match, whatever the line ends", async () => {
  const around = textFrom([...LINES, " "]);
  await fuzz(fc.asyncProperty(around, around, fc.constantFrom("\n", "\r\n"), async (before, after, end) => {
    const bytes = Buffer.from(`${before}<${end}>${after}`);
    const edited = spliced(bytes, [await replaceOnce(bytes, "<\n>", "[\n\n]")]);
    assert.equal(Buffer.from(edited).toString(), `${before}[${end}${end}]${after}`);
  }));
});

Deno.test("splices made together give what they give one by one", async () => {
  const change = fc.record({ at: fc.nat(20), length: fc.nat(5), text: textFrom("xyz", 4) });
  await fuzz(fc.property(textFrom("abc", 20), fc.array(change), (content, changes) => {
    let expected = content;
    const splices = changes.map(({ at, length, text }) => {
      const [start, end] = [at, at + length].map((it) => Math.min(it, expected.length));
      expected = expected.slice(0, start) + text + expected.slice(end);
      return { start, end, bytes: Buffer.from(text) };
    });
    assert.equal(Buffer.from(spliced(Buffer.from(content), splices)).toString(), expected);
  }));
});

Deno.test("the diff of a change, applied to the old file, gives the new one", async () => {
  const part = textFrom(["a", "é", "è", "\n", "b\n", "c\n"], 20);
  await fuzz(fc.asyncProperty(part, part, part, part, async (head, removed, added, tail) => {
    const start = Buffer.byteLength(head);
    const splice = { start, end: start + Buffer.byteLength(removed), bytes: Buffer.from(added) };
    const diff = await diffOf("/f", Buffer.from(head + removed + tail), splice, []);
    assert.equal(applyPatch(head + removed + tail, diff), head + added + tail);
  }));
});

Deno.test("a file that is written back as it was read keeps every byte", async () => {
  const savers = {
    plain: (text) => Buffer.from(text),
    bom: (text) => Buffer.from(`\ufeff${text}`),
    utf16le: (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    utf16be: (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  };
  await fuzz(fc.property(textFrom(LINES, 20), fc.constantFrom(...Object.keys(savers)), (text, saver) => {
    const before = savers[saver](text);
    assert.deepEqual(Buffer.from(rewriteJob.run({ before, content: toLf(text), secrets: [] })), before);
  }));
});

Deno.test("linesOf gives the lines that splitting gives", async () => {
  await fuzz(fc.property(textFrom([...LINES, "\r"], 12, 1), (text) => {
    assert.deepEqual([...linesOf(text)], text.replace(/\r?\n$/, "").split(/\r?\n/));
  }));
});

testNeeding("git", findProgram("git"))("a walk gives the files that git gives, whatever .gitignore says", async () => {
  using folder = tempFolder();
  const names = ["B", "ab", "é", "a b", "*", "a-"];
  const paths = ["", "a/", "b/", "a/b/", "a/b/a/"].flatMap((parent) => names.map((name) => parent + name));
  writeFiles(folder.path, Object.fromEntries(paths.map((path) => [path, ""])));
  git(folder.path, "init");
  git(folder.path, "add", "a/b/ab", "B");
  const classes = ["[a-b]", "[!a]", "[]a]", "[a-]", "[[:upper:]]", "["];
  const name = fc.oneof(
    fc.constantFrom("a", "b", "*", "**"),
    // Versions of git differ on stars that directly follow other stars within a name.
    textFrom([..."abBé*?- #", "\\", "\\*", ...classes], 3, 1).filter((it) => !it.includes("**")),
  );
  const line = fc.tuple(
    fc.constantFrom("", "", "!", "/", "!/"),
    fc.array(name, { minLength: 1, maxLength: 3 }).map((it) => it.join("/")),
    fc.constantFrom("", "", "/", " ", "\r"),
  ).map((it) => it.join(""));
  const file = fc.array(line, { maxLength: 5 }).map((it) => `${it.join("\n")}\n`);
  const property = fc.asyncProperty(file, file, async (outer, inner) => {
    writeFiles(folder.path, { ".gitignore": outer, "a/.gitignore": inner });
    const walked = await Array.fromAsync(walk(folder.path, ["list_files"], scopeIn(folder.path)), (it) => it.name);
    const listed = git(folder.path, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
    assert.deepEqual(walked.sort(), listed.filter(Boolean).sort());
  });
  await fuzz(property, 40);
});
