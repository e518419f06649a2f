/** Every route against every kind of caller. The routes are the real list, with handlers that do nothing. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { ROUTES } from "../../routes/mod.ts";
import { Access } from "../../src/http/access.ts";
import { createApp } from "../../src/http/app.ts";
import { Uploads } from "../../src/http/uploads.ts";
import { openRequest } from "../../src/inbox/open.ts";
import { savePerson } from "../../src/store/people.ts";
import { tempFolder } from "../support/files.ts";
import { TOKEN } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { addSession, openStore } from "../support/store.ts";

/** A route's `{id}` is a session of the owner's, or a request in it that is addressed to the addressee's group. */
const TOKENS = {
  inbox: { scope: "inbox" },
  owner: { scope: "member", person: "owner" },
  ownerPhone: { scope: "inbox", person: "owner" },
  addressee: { scope: "member", person: "addressee" },
  stranger: { scope: "member", person: "stranger" },
  strangerPhone: { scope: "inbox", person: "stranger" },
  filer: { scope: "service" },
  service: { scope: "service" },
  gateway: { scope: "gateway", person: "owner" },
  auditor: { scope: "audit" },
  metrics: { scope: "metrics" },
  backend: { scope: "service", sessions: true },
  otherBackend: { scope: "service", sessions: true },
};
/** For these, `{id}` is a session of the backend's, or a request in it. `user` has a token for that very session. */
const PRODUCT = ["backend", "otherBackend", "user", "otherUser"];
const BACKENDS = ["backend", "otherBackend"];
const CALLERS = ["nobody", "admin", ...Object.keys(TOKENS), "user", "otherUser"];
const MEMBERS = ["owner", "addressee", "stranger"];
const PHONES = ["inbox", "ownerPhone", "strangerPhone"];
const SERVICES = ["filer", "service", ...BACKENDS];
const SEE_REQUEST = ["inbox", "owner", "ownerPhone", "addressee"];

/** Besides the admin: who is let in, and who gets a 404. The others get a 403, or a 401 if they have no token. */
const TABLE: { routes: string[]; allowed: string[]; hidden?: string[] }[] = [
  { routes: ["login", "health", "webPage", "openApi", "pressNtfyButton", "emailPage"], allowed: CALLERS },
  { routes: ["getLoginMethods", "companyLogin"], allowed: CALLERS },
  { routes: ["logout", "getMe"], allowed: Object.keys(TOKENS).filter((name) => name !== "gateway") },
  { routes: ["createTicket"], allowed: CALLERS.filter((name) => name !== "gateway" && name !== "nobody") },
  { routes: ["createSession", "listSessions"], allowed: [...MEMBERS, ...BACKENDS] },
  { routes: ["createSessionToken"], allowed: ["backend"], hidden: ["otherBackend"] },
  {
    routes: ["listMessages", "getImage", "sendPrompt", "cancelTurn"],
    allowed: ["owner", "backend", "user"],
    hidden: ["addressee", "stranger", "otherBackend", "otherUser"],
  },
  {
    routes: ["createPerson", "listPeople", "updatePerson", "deletePerson", "reassignRequest"],
    allowed: [],
  },
  {
    routes: ["createToken", "listTokens", "revokeToken", "getServer"],
    allowed: MEMBERS,
  },
  {
    routes: [
      "getSession",
      "updateSession",
      "closeSession",
      "deleteSession",
      "getPreamble",
      "listTurns",
      "getTurn",
      "listGrants",
      "revokeGrant",
      "listProcesses",
      "stopProcess",
      "listChanges",
      "revertTurn",
      "unrevertTurn",
    ],
    allowed: ["owner", "backend"],
    hidden: ["addressee", "stranger", "otherBackend"],
  },
  { routes: ["mcp", "resumeMcp", "mcpServer", "resumeMcpServer"], allowed: ["gateway"] },
  { routes: ["listMcpLogins", "startMcpLogin", "finishMcpLogin", "deleteMcpLogin"], allowed: [] },
  { routes: ["getAuditHead"], allowed: ["auditor"] },
  { routes: ["listAudit"], allowed: [...MEMBERS, "auditor"] },
  { routes: ["getMetrics"], allowed: ["metrics"] },
  { routes: ["createLinkCode", "rotateToken", "listLogins", "endLogin"], allowed: MEMBERS },
  { routes: ["invitePerson"], allowed: [] },
  {
    routes: ["sessionEvents"],
    allowed: ["owner", "filer", "backend", "user"],
    hidden: ["addressee", "stranger", "service", "otherBackend", "otherUser"],
  },
  { routes: ["claimCall", "renewCall", "reportCall"], allowed: SERVICES },
  {
    routes: ["getPolicy", "getPolicyUsage", "reloadPolicy", "checkPolicy", "replayPolicy", "suggestRules"],
    allowed: [],
  },
  { routes: ["fileRequest", "uploadFile", "checkRequest"], allowed: [...MEMBERS, ...SERVICES] },
  {
    routes: ["listInbox", "listHistory", "inboxEvents", "getPushKey", "subscribeToPush", "unsubscribeFromPush"],
    allowed: [...MEMBERS, ...PHONES],
  },
  {
    routes: ["getRequest", "getAttachment"],
    allowed: [...SEE_REQUEST, "filer", "backend"],
    hidden: ["stranger", "strangerPhone", "service", "otherBackend"],
  },
  {
    routes: ["resolveRequest"],
    allowed: [...SEE_REQUEST, "backend", "user"],
    hidden: ["stranger", "strangerPhone", "otherBackend", "otherUser"],
  },
  {
    routes: ["withdrawRequest", "claimRequest", "reportOutcome"],
    allowed: ["filer"],
    hidden: ["stranger", "service", "otherBackend"],
  },
];

const setup = shared(async () => {
  const resources = new AsyncDisposableStack();
  const store = resources.use(await openStore(`file:${join(resources.use(tempFolder()).path, "test.db")}`));
  for (const name of MEMBERS) {
    const chat = { slack: null, telegram: null, ntfy_topic: null };
    const groups = name === "addressee" ? ["finance"] : [];
    await store.write((db) => savePerson(db, { id: `per_${name}`, name, groups, folders: [], ...chat, created_at: 0 }));
  }
  const access = new Access(store, TOKEN);
  const admin = await access.byToken(TOKEN);
  const tokens = { admin: { token: TOKEN } };
  for (const [name, more] of Object.entries(TOKENS)) tokens[name] = await access.createToken({ name, ...more }, admin);

  const session = await addSession(store, { owner: "per_owner", confined: 1 });
  const thread = await addSession(store, { owner: "per_owner", filed_by: tokens.filer.id });
  const source = { origin: "outside", turn_id: "", tool_call_id: "", tool: "", arguments: {} };
  const ask = { kind: "approval", title: "Refund", reason: null, detail: { grant: null }, addressees: ["finance"] };
  const request = await store.change(thread.id, (change) => openRequest(change, source, ask, 0));

  const backend = await access.byToken(tokens.backend.token);
  const [chat, otherChat] = [
    await addSession(store, { owner: backend.id, confined: 1 }),
    await addSession(store, { owner: backend.id, confined: 1 }),
  ];
  tokens.user = await access.createSessionToken(backend, chat.id, {});
  tokens.otherUser = await access.createSessionToken(backend, otherChat.id, {});
  const inChat = await store.change(chat.id, (change) => openRequest(change, source, ask, 0));

  const idle = ROUTES.map((route) => ({ ...route, body: undefined, query: undefined, handle: () => undefined }));
  const app = createApp(idle, { store, access, uploads: new Uploads(), config: { allowed_origins: [] }, log() {} });
  async function send(route, caller: string, id?: string) {
    // A service reaches no session but a thread of its own.
    const sessionId = PRODUCT.includes(caller) ? chat.id : SERVICES.includes(caller) ? thread.id : session.id;
    const requestId = PRODUCT.includes(caller) ? inChat.id : request.id;
    const path = route.path.replace("{id}", id ?? (route.path.startsWith("/v1/inbox") ? requestId : sessionId));
    const headers = caller === "nobody" ? {} : { Authorization: `Bearer ${tokens[caller].token}` };
    const response = await app.request(path.replace(/\{\w+\}/g, "x"), { method: route.method, headers });
    return { status: response.status, text: await response.text() };
  }
  return Object.assign(resources, { store, send });
});

Deno.test("the table of access has one row for each route", () => {
  const names = [...new Set(ROUTES.map(({ name }) => name))];
  assert.deepEqual(TABLE.flatMap(({ routes }) => routes).sort(), names.sort());
});

Deno.test("each route lets in the callers that the table names, and no others", async () => {
  const { send } = await setup();
  for (const { routes, allowed, hidden = [] } of TABLE) {
    const statusFor = (caller: string) => {
      if (caller === "admin" || allowed.includes(caller)) return 204;
      if (caller === "nobody") return 401;
      return hidden.includes(caller) ? 404 : 403;
    };
    for (const route of ROUTES.filter(({ name }) => routes.includes(name))) {
      for (const caller of CALLERS) {
        assert.equal((await send(route, caller)).status, statusFor(caller), `${route.name} for ${caller}`);
      }
    }
  }
});

Deno.test("what is hidden reads like what does not exist", async () => {
  const { send } = await setup();
  for (const name of ["getSession", "getRequest"]) {
    const route = ROUTES.find((it) => it.name === name);
    const hidden = await send(route, "stranger");
    const absent = await send(route, "stranger", "ses_0");
    assert.equal(hidden.text.replace(/(ses|req)_\w+/, "ses_0"), absent.text);
  }
});

Deno.test("a member can read, but not drive, a session that their admin token made", async () => {
  const { store, send } = await setup();
  const { id } = await addSession(store, { owner: "per_owner" });
  const statusOf = async (name: string) => (await send(ROUTES.find((it) => it.name === name), "owner", id)).status;
  assert.equal(await statusOf("getSession"), 204);
  assert.equal(await statusOf("sendPrompt"), 403);
});
