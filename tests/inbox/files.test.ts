import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { Client } from "../../src/client/mod.ts";
import { LIMITS } from "../../src/contract/mod.ts";
import { sweepFiles } from "../../src/inbox/files/remove.ts";
import { PART_BYTES } from "../../src/store/blob-bytes.ts";
import { addFile } from "../../src/store/files.ts";
import { sha256 } from "../../src/support/ids.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { startServer, TOKEN } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";

const DAY_MS = 86_400_000;

async function open(url?: string) {
  const resources = new AsyncDisposableStack();
  const server = resources.use(await startServer(url ? { args: ["--db", url] } : {}));
  const store = resources.use(await openStore(url ?? `file:${join(server.home, "holdpoint.db")}`));
  async function newService() {
    const { id, token } = await server.client.createToken({ name: crypto.randomUUID(), scope: "service" });
    const headers = { Authorization: `Bearer ${token}` };
    return {
      id,
      client: new Client({ url: server.url, token }),
      post: (body, more = {}) => fetch(`${server.url}/v1/files?name=a`, { method: "POST", headers, body, ...more }),
      get: (path: string) => fetch(server.url + path, { headers }),
      stored: () => store.peek((db) => db.selectFrom("files").selectAll().where("token_id", "=", id).execute()),
    };
  }
  const chunksOf = (id: string) =>
    store.peek((db) => db.selectFrom("blob_chunks").select("id").where("owner", "=", id).execute());
  return Object.assign(resources, { server, store, newService, chunksOf });
}

type Opened = Awaited<ReturnType<typeof open>>;
const setup = shared(() => open());
const streamOf = (bytes: Uint8Array) => ReadableStream.from([bytes]);

async function givesBackBytes({ newService }: Opened) {
  const { client } = await newService();
  for (const bytes of [0, 1, PART_BYTES, 2 * PART_BYTES + 7]) {
    const content = randomBytes(bytes);
    const file = await client.upload("a.bin", content);
    assert.deepEqual([file.bytes, file.sha256], [bytes, sha256(content)]);
    const request = await client.file({ title: "Go?", attachments: [file.id] });
    assert.deepEqual((await client.request(request.id)).attachments, [file]);
    assert.ok(content.equals(await client.attachment(request.id, file.id)));
  }
}

async function holdsToLimit({ newService, store }: Opened) {
  const { id, post } = await newService();
  const bytes = LIMITS.storedFileBytes - 3 * PART_BYTES;
  const full = { id: `file_${id}`, token_id: id, name: "full", media_type: "", sha256: "", touched_at: Date.now() };
  await store.write((db) => addFile(db, { ...full, bytes }));
  const content = new Uint8Array(PART_BYTES - 1);
  const replies = await Promise.all([0, 1, 2, 3, 4, 5].map((at) => post(at % 2 ? content : streamOf(content))));
  await Promise.all(replies.map((it) => it.text()));
  assert.deepEqual(replies.map(({ status }) => status).sort(), [201, 201, 201, 429, 429, 429]);
}

async function livesWithRequests({ newService, server, store, chunksOf }: Opened) {
  const { client, stored } = await newService();
  const [named, unnamed] = [await client.upload("a", "one"), await client.upload("b", "two")];
  const file = (id: string) => client.file({ title: "Go?", attachments: [id] });
  const requests = [await file(named.id), await file(named.id)];
  const leftAfter = async (days: number) => {
    await sweepFiles(store, new AbortController().signal, Date.now() + days * DAY_MS);
    return (await stored()).map(({ name }) => name).sort();
  };
  assert.deepEqual(await leftAfter(0.9), ["a", "b"]);
  for (const { session_id } of requests) {
    assert.deepEqual(await leftAfter(1.1), ["a"]);
    await server.client.deleteSession(session_id);
  }
  assert.deepEqual(await leftAfter(1.1), []);
  assert.deepEqual([await chunksOf(named.id), await chunksOf(unnamed.id)], [[], []]);
  await assert.rejects(file(unnamed.id), { status: 422 });
}

Deno.test("an attachment comes back byte for byte", async () => await givesBackBytes(await setup()));
Deno.test("racing uploads do not pass a token's limit", async () => await holdsToLimit(await setup()));
Deno.test("a file lives for a day, or as long as any request that names it", async () =>
  await livesWithRequests(await setup()));

testOnPostgres("files are stored, limited and removed on PostgreSQL too", async () => {
  await using postgres = await startPostgres();
  await using opened = await open(await postgres.database());
  for (const check of [givesBackBytes, holdsToLimit, livesWithRequests]) await check(opened);
});

Deno.test("a file serves only its own token, and only the requests that name it", async () => {
  const { newService } = await setup();
  const [own, other] = [await newService(), await newService()];
  const { id } = await own.client.upload("a", "one");
  await assert.rejects(other.client.file({ title: "Go?", attachments: [id] }), {
    status: 422,
    message: /attachments\[0\]/,
  });
  const request = await own.client.file({ title: "Go?", attachments: [id] });
  await assert.rejects(other.client.attachment(request.id, id), { status: 404 });
  await assert.rejects(other.client.attachment((await other.client.file({ title: "Mine" })).id, id), { status: 404 });
});

Deno.test("a file that declares too much is refused before any of it is sent", async () => {
  const { server } = await setup();
  using socket = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(server.url).port) });
  const headers = `Host: localhost\r\nAuthorization: Bearer ${TOKEN}\r\nContent-Length: ${LIMITS.attachmentBytes + 1}`;
  await socket.write(Buffer.from(`POST /v1/files?name=a HTTP/1.1\r\n${headers}\r\n\r\n`));
  const reply = Buffer.alloc(12);
  await socket.read(reply);
  assert.equal(String(reply), "HTTP/1.1 413");
});

Deno.test("a file of no declared length is refused as it passes the limit, and leaves nothing", async () => {
  const { post, stored } = await (await setup()).newService();
  const endless = new ReadableStream({ start: (it) => it.enqueue(new Uint8Array(LIMITS.attachmentBytes + 1)) });
  assert.equal((await (await post(endless)).json()).code, "too_large");
  assert.deepEqual(await stored(), []);
});

Deno.test("an upload that is cut leaves nothing", async () => {
  const { newService, chunksOf } = await setup();
  const { post, stored } = await newService();
  let sender: ReadableStreamDefaultController;
  const posting = post(new ReadableStream({ start: (it) => (sender = it).enqueue(new Uint8Array(2 * PART_BYTES)) }));
  const { id } = await until("a part is stored", async () => (await stored()).find(({ bytes }) => bytes > 0));
  sender.error(new Error("cut"));
  await assert.rejects(posting);
  await until("the file is gone", async () => (await stored()).length === 0);
  assert.deepEqual(await chunksOf(id), []);
});

Deno.test("a file with a secret of the server is refused, in any encoding and across parts", async () => {
  const { client, stored } = await (await setup()).newService();
  const wide = () => Buffer.from(`\ufeffkey=${TOKEN}`, "utf16le");
  for (const content of [TOKEN, wide(), wide().swap16(), "x".repeat(PART_BYTES - 5) + TOKEN]) {
    await assert.rejects(client.upload("env.txt", content), { status: 422, code: "holds_secret" });
  }
  assert.deepEqual(await stored(), []);
  assert.ok(!(await client.upload(TOKEN, "text")).name.includes(TOKEN));
});

Deno.test("a download is no page, whatever its name and its sender say", async () => {
  const { client, get, post } = await (await setup()).newService();
  const types = [
    ["<!doctype html><script>alert(1)</script>", "text/plain", "text/plain; charset=utf-8"],
    ['<?xml version="1.0"?><svg onload="alert(1)"/>', "text/plain", "text/plain; charset=utf-8"],
    ["BMW 320", "text/plain", "text/plain; charset=utf-8"],
    ["%PDF-1.4\n", "application/pdf", "application/octet-stream"],
    ["GIF89a\0<script>", "image/gif", "image/gif"],
  ];
  for (const [content, found, sent] of types) {
    const { id, media_type } = await client.upload(
      '../é"\r\n\0\u202e.html',
      new Blob([content], { type: "text/html" }),
    );
    const request = await client.file({ title: "Go?", attachments: [id] });
    const { headers, body } = await get(`/v1/inbox/${request.id}/attachments/${id}`);
    await body.cancel();
    assert.deepEqual([media_type, headers.get("content-type")], [found, sent]);
    assert.equal(headers.get("x-content-type-options"), "nosniff");
    assert.match(headers.get("content-security-policy"), /sandbox/);
    const names = `filename="_._______.html"; filename*=UTF-8''_._%C3%A9%22____.html`;
    assert.equal(headers.get("content-disposition"), `attachment; ${names}`);
  }
  assert.match((await (await post(new FormData())).json()).detail, /--data-binary/);
});
