/** @import { Me, ServerInfo, TokenScope } from "../../../../contract/mod.ts" */
import { sleep } from "holdpoint/clock";
import { api, apiEvents, isStatus, messageOf } from "./api.js";
import { changed } from "./changes.js";
import { keepDraftsOf } from "./drafts.js";
import { Loop } from "./loop.js";
import { closeNotification } from "./push.js";
import { refreshMs } from "./tabs.js";

const RETRY_MS = 1000;
const PAGE_SCOPES = ["admin", "member", "inbox"];

export const account = {
  /** The scope of the login. @type {"unknown" | "none" | TokenScope} */
  scope: "unknown",
  /** Who is logged in. @type {Me | null} */
  me: null,
  /** Known to a login that has sessions. @type {ServerInfo | null} */
  server: null,
  /** Why there is no login, if there is more to say than that. */
  trouble: "",
};

/** The token whose requests and sessions are in this page's memory, also after its login has ended. */
let loadedFor = "";

/** Whether the login can do more than answer: start sessions, read them and edit a call. */
export const hasSessions = () => account.scope === "admin" || account.scope === "member";

/** The person who is logged in, or else the name of the token. */
export const myName = () => account.me?.person?.name ?? account.me?.token.name ?? "";

apiEvents.addEventListener("unauthorized", () => {
  if (!account.me) return;
  account.trouble = "Your login has ended, or its token was revoked.";
  Object.assign(account, { scope: "none", me: null });
  closeNotification();
  changed();
});

/** The tabs of a browser share one cookie, so each starts afresh when another has changed whose it is. */
const logins = new BroadcastChannel("logins");
logins.onmessage = (/** @type {MessageEvent} */ { data: id }) => {
  if (loadedFor && id !== loadedFor) forgetPage();
  else if (id !== account.me?.token.id) location.reload();
};

/** The server may have been restarted with other defaults since the page was opened. */
export async function refreshServer() {
  /** @type {ServerInfo} */
  const server = await api("GET", "server");
  account.server = server;
  changed();
  return server;
}

/** A person's groups and the server's model can change while the page is open, and no stream tells of them. */
export function followAccount() {
  let isFresh = true;
  return new Loop(async (signal) => {
    if (!isFresh) {
      /** @type {Me} */
      const me = await api("GET", "me", { signal });
      if (me.token.id !== loadedFor || me.token.scope !== account.scope) await enter(me);
      else if (hasSessions()) await refreshServer();
      account.me &&= me;
    }
    isFresh = false;
    return refreshMs();
  });
}

/** @param {Me} me */
async function enter(me) {
  const { id, scope } = me.token;
  if (!PAGE_SCOPES.includes(scope)) {
    await api("POST", "logout");
    const trouble = `That is a token of scope ${scope}, which is for a program and cannot answer requests. ` +
      "Ask an admin for a login link.";
    Object.assign(account, { scope: "none", me: null, trouble });
    return changed();
  }
  if (loadedFor && loadedFor !== id) return forgetPage();
  keepDraftsOf(id);
  if (scope === "admin" || scope === "member") await refreshServer();
  loadedFor = id;
  Object.assign(account, { me, scope, trouble: "" });
  changed();
}

/**
 * Only a 401 means that there is no login. After any other failure, it asks again.
 * @param {boolean} [isNew] Whether the login has just been made, so that the other tabs must be told.
 */
async function findLogin(isNew = false) {
  while (true) {
    try {
      /** @type {Me} */
      const me = await api("GET", "me");
      if (isNew) logins.postMessage(me.token.id);
      return await enter(me);
    } catch (error) {
      account.trouble = isStatus(error, 401) ? "" : messageOf(error);
      changed();
      if (isStatus(error, 401)) return;
    }
    await sleep(RETRY_MS);
  }
}

/** The token is traded for an HttpOnly cookie, and kept nowhere. @param {string} given A token, or a link with one. */
export async function logIn(given) {
  const inLink = /#token=(.*)/.exec(given)?.[1];
  // A browser escapes some characters of a fragment, and leaves a stray % as it is.
  const token = inLink?.replace(/%[0-7][0-9a-f]/gi, decodeURIComponent) ?? given;
  await api("POST", "login", { body: { token } });
  await findLogin(true);
}

/** Goes on with the cookie, or logs in if the address holds a token, which must not stay in the history. */
export async function logInFromLink() {
  const { hash, pathname } = location;
  const hasToken = hash.startsWith("#token=");
  if (hasToken) history.replaceState(null, "", pathname);
  await findLogin();
  const question = `This browser is logged in as ${myName()}. Replace that login with the link's?`;
  try {
    if (hasToken && (!account.me || confirm(question))) await logIn(hash);
  } catch (error) {
    account.trouble = isStatus(error, 401) ? "That link has been used, has expired or was revoked." : messageOf(error);
  }
  if (!account.me) account.scope = "none";
  changed();
}

/** Nothing that was shown or typed stays in memory. */
function forgetPage() {
  Object.assign(account, { scope: "unknown", me: null, trouble: "" });
  changed();
  closeNotification();
  sessionStorage.clear();
  location.replace(location.pathname);
}

export async function logOut() {
  await api("POST", "logout");
  logins.postMessage(null);
  forgetPage();
}
