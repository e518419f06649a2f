/** @import { ServerInfo } from "../../../../contract/mod.ts" */
import { api, apiEvents, isStatus, messageOf } from "./api.js";
import { changed } from "./changes.js";

export const account = {
  /** The scope of the login. @type {"unknown" | "none" | "inbox" | "admin"} */
  scope: "unknown",
  /** Known to an admin. @type {ServerInfo | null} */
  server: null,
  /** Why there is no login, if there is more to say than that. */
  trouble: "",
};

apiEvents.addEventListener("unauthorized", () => {
  if (account.scope === "inbox" || account.scope === "admin") {
    account.trouble = "Your login has ended, or its token was revoked.";
  }
  account.scope = "none";
  changed();
});

async function findScope() {
  try {
    account.server = await api("GET", "server");
    account.scope = "admin";
  } catch (error) {
    account.scope = isStatus(error, 403) ? "inbox" : "none";
    if (!isStatus(error, 403) && !isStatus(error, 401)) account.trouble = messageOf(error);
  }
  changed();
}

/** The token is traded for an HttpOnly cookie, and kept nowhere. @param {string} given A token, or a link with one. */
export async function logIn(given) {
  const inLink = /#token=(.*)/.exec(given)?.[1];
  // A browser escapes some characters of a fragment, and leaves a stray % as it is.
  const token = inLink?.replace(/%[0-7][0-9a-f]/gi, decodeURIComponent) ?? given;
  await api("POST", "login", { body: { token } });
  account.trouble = "";
  await findScope();
}

/** Logs in if the address holds a token, which must not stay in the history. Else goes on with the cookie. */
export async function logInFromLink() {
  const { hash, pathname } = location;
  if (hash.startsWith("#token=")) {
    history.replaceState(null, "", pathname);
    try {
      return await logIn(hash);
    } catch (error) {
      account.trouble = isStatus(error, 401)
        ? "That link has been used, has expired or was revoked."
        : messageOf(error);
    }
  }
  await findScope();
}

export async function logOut() {
  await api("POST", "logout");
  sessionStorage.clear();
  // Nothing that was shown stays in memory.
  location.replace(location.pathname);
}
