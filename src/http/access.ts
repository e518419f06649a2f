import {
  type CreatedToken,
  invalid,
  LIMITS,
  type NewSessionToken,
  type NewToken,
  type Page,
  type PageQuery,
  Problem,
  type SessionToken,
  type Ticket,
  type Token,
} from "../contract/mod.ts";
import { newCallbackSecret } from "../notify/callbacks.ts";
import {
  actorOf,
  heldTo,
  LOG_IN_AGAIN,
  type Principal,
  stillCounts,
  whyNotMakeToken,
  whyNotRevokeToken,
  whyNotRotateToken,
} from "../policy/access.ts";
import { refuseThread } from "../inbox/outside/thread.ts";
import { appendAudit } from "../store/audit.ts";
import { deleteLogin, deleteTickets, findLogin, insertLogin } from "../store/logins.ts";
import { mapPage } from "../store/paging.ts";
import type { LoginRow, TokenRow } from "../store/rows.ts";
import { findSession, getSession } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import {
  ADMIN_TOKEN_ID,
  deleteToken,
  findToken,
  hasExpired,
  insertToken,
  isLoginsToken,
  noteTokenUse,
  pageTokens,
  replaceTokenSecrets,
} from "../store/tokens.ts";
import { tokenView } from "../store/views.ts";
import { timestamp } from "../support/clock.ts";
import { newSecret, sha256 } from "../support/ids.ts";
import { forbidden } from "./authorize.ts";
import { callbackOf, checkNameIsFree, checkRoomForToken, expiryOf, tokenEntry, tokenToManage } from "./tokens.ts";

/** Whose token a request came with. */
export interface Caller extends Principal {
  /** The token's SHA-256. */
  hash: string;
  /** That of the login or ticket, if it came by one. */
  login_hash?: string;
}

/** A caller, and the way to ask again who that is. */
export interface Authenticated extends Caller {
  findAgain(): Promise<Caller | undefined>;
}

/** Whoever holds a stream or a long poll open. */
export interface Reader {
  /** Whose connection slots it uses: the token's, or those of its person, who could otherwise make more tokens. */
  holder: string;
  isAdmin: boolean;
  /** Set for a session's user, of whom there may be thousands. */
  isUser?: boolean;
  /** Keeps its connection from being closed as idle. */
  pin(): Disposable | undefined;
  /** Whether the token, login or ticket still holds. "changed" means that it does, but its person's groups differ. */
  standing(): Promise<"valid" | "changed" | "revoked">;
}

const NOBODY = { person: null, person_id: null, groups: [], inboxes: [], tools: [] };

/** A ticket is stored as a login to one path. No cookie's hash has this prefix, so a ticket cannot pass for one. */
function ticketHash(ticket: string, path: string): string {
  return `ticket ${sha256(JSON.stringify([ticket, path]))}`;
}

/** An invite is stored as a login too, under a prefix of its own. */
export function inviteHash(code: string): string {
  return `invite ${sha256(code)}`;
}

const SESSION_TOKEN = "hps";

/** A session token is a login as well: to one session, and for as long as the token that made it. */
function sessionTokenHash(token: string): string {
  return `session ${sha256(token)}`;
}

/** Tokens, logins and tickets. Only their hashes are stored or compared. */
export class Access {
  readonly #admin: Caller;
  readonly #revocationListeners: (() => void)[] = [];
  readonly #notingUse = new Set<string>();
  #loginCode: { hash: string; expiresAt: number } | null = null;

  constructor(private readonly store: Store, adminToken: string) {
    const hash = sha256(adminToken);
    this.#admin = { id: ADMIN_TOKEN_ID, name: "admin", scope: "admin", ...NOBODY, hash };
  }

  byToken(token: string): Promise<Caller | undefined> {
    const isUsers = token.startsWith(`${SESSION_TOKEN}_`) && sha256(token) !== this.#admin.hash;
    return isUsers ? this.#byLoginHash(sessionTokenHash(token)) : this.byHash(sha256(token));
  }

  /** A login is valid only while the token that made it is. */
  byLogin(id: string): Promise<Caller | undefined> {
    return this.#byLoginHash(sha256(id));
  }

  byTicket(ticket: string, path: string): Promise<Caller | undefined> {
    return this.#byLoginHash(ticketHash(ticket, path));
  }

  async #byLoginHash(hash: string): Promise<Caller | undefined> {
    const login = await this.store.sharedRead(`login ${hash}`, (db) => findLogin(db, hash, this.store.database.now()));
    const caller = login && await this.byHash(login.token_hash);
    if (!caller) return undefined;
    return login.session_id ? await this.#asUser(caller, login) : { ...caller, login_hash: hash };
  }

  /** It keeps its maker's id and name, on which its turns hang, and none of its maker's rights. */
  async #asUser(maker: Caller, { hash, session_id, expires_at }: LoginRow): Promise<Caller | undefined> {
    const session = await this.store.peek((db) => findSession(db, session_id!));
    if (!session || (maker.scope !== "admin" && !maker.sessions)) return undefined;
    const user = { session_id: session.id, name: session.on_behalf_of ?? "the user" };
    const { id, name } = maker;
    return { id, name, scope: "session", ...NOBODY, user, hash: maker.hash, login_hash: hash, expires_at };
  }

  async byHash(hash: string): Promise<Caller | undefined> {
    if (hash === this.#admin.hash) return this.#admin;
    const token = await this.store.sharedRead(`token ${hash}`, (db) => findToken(db, hash), "peek");
    const now = this.store.database.now();
    if (!token || hasExpired(token, now) || !stillCounts(token, now)) return undefined;
    this.#noteUse(token);
    return token;
  }

  /** What to tell the holder of a token that `byToken` does not take. */
  async whyRefused(secret: string): Promise<string> {
    const token = await this.store.peek((db) => findToken(db, sha256(secret)));
    if (token && hasExpired(token, this.store.database.now())) {
      return `The token expired at ${timestamp(token.expires_at!)}. Make a new one.`;
    }
    if (token) return LOG_IN_AGAIN;
    if (secret.startsWith(`${SESSION_TOKEN}_`)) {
      return "The session token has expired or has been revoked. Get a new one.";
    }
    return secret.startsWith("invite_")
      ? "An invite is no token: it logs one browser in, once, within seven days. If it is spent, ask an admin for another."
      : "The token is wrong, or has been revoked or rotated.";
  }

  /** `listener` is called when this process has ended a token or a login, or changed what a person reaches. */
  afterRevocation(listener: () => void): void {
    this.#revocationListeners.push(listener);
  }

  announceRevocation(): void {
    for (const listener of this.#revocationListeners) listener();
  }

  /** A short-lived code that logs in once as admin. The printed link has it, since a link may end up in a log. */
  newLoginCode(): string {
    const code = newSecret("once");
    this.#loginCode = { hash: sha256(code), expiresAt: this.store.database.now() + LIMITS.loginLinkMinutes * 60_000 };
    return code;
  }

  spendLoginCode(code: string): Caller | undefined {
    if (this.#loginCode?.hash !== sha256(code) || this.#loginCode.expiresAt < this.store.database.now()) {
      return undefined;
    }
    this.#loginCode = null;
    return this.#admin;
  }

  async spendInvite(code: string): Promise<Caller | undefined> {
    const hash = inviteHash(code);
    // It is read first, so that a wrong guess costs no write.
    const caller = code.startsWith("invite_") ? await this.#byLoginHash(hash) : undefined;
    return caller && await this.store.write((db) => deleteLogin(db, hash)) && caller;
  }

  /** Returns the id to put in the cookie. */
  async login(token_hash: string, userAgent?: string): Promise<string> {
    const id = newSecret("login");
    const lifetimeMs = LIMITS.loginDays * 86_400_000;
    const user_agent = userAgent?.slice(0, LIMITS.nameChars) ?? null;
    const login = { id: this.store.newId("login"), hash: sha256(id), token_hash, user_agent };
    await this.store.write((db, now) =>
      insertLogin(db, { ...login, created_at: now, expires_at: now + lifetimeMs }, now)
    );
    return id;
  }

  createTicket(
    { hash: token_hash, login_hash: parent_hash, expires_at: latest, user }: Caller,
    path: string,
  ): Promise<Ticket> {
    const ticket = newSecret("ticket");
    return this.store.write(async (db, now) => {
      const expires_at = Math.min(now + LIMITS.ticketHours * 3_600_000, latest ?? Infinity);
      // A user must not be able to crowd out the logins of their token's maker, so they have one ticket at a time.
      if (user) await deleteTickets(db, parent_hash!);
      const session_id = user?.session_id;
      await insertLogin(db, { hash: ticketHash(ticket, path), token_hash, parent_hash, session_id, expires_at }, now);
      return { ticket, expires_at: timestamp(expires_at) };
    });
  }

  createSessionToken(maker: Caller, session_id: string, { seconds }: NewSessionToken): Promise<SessionToken> {
    const token = newSecret(SESSION_TOKEN);
    return this.store.write(async (db, now) => {
      refuseThread(await getSession(db, session_id), "tokens");
      const expires_at = Math.min(now + Math.ceil((seconds ?? 3600) * 1000), maker.expires_at ?? Infinity);
      await insertLogin(db, { hash: sessionTokenHash(token), token_hash: maker.hash, session_id, expires_at }, now);
      return { token, expires_at: timestamp(expires_at) };
    });
  }

  async logout(id: string): Promise<void> {
    await this.store.write((db) => deleteLogin(db, sha256(id)));
    this.announceRevocation();
  }

  /** A member's token is their own unless it names a person. */
  createToken(asked: NewToken, maker: Caller): Promise<CreatedToken> {
    const { name, scope, person: named, tools, servers } = asked;
    const person = named ?? heldTo(maker);
    const refusal = whyNotMakeToken(maker, { scope, person, tools: tools ?? [] }, isLoginsToken(maker.hash));
    if (refusal) throw forbidden(refusal);
    if (scope === "member" && person === null) throw invalid("person", "is required for a token of scope member");
    if (tools?.length && scope !== "service") throw invalid("tools", "are only for a token of scope service");
    if (asked.sessions && maker.scope !== "admin") {
      throw forbidden("Only an admin can make a token that makes sessions.");
    }
    if (asked.sessions && (scope !== "service" || person !== null)) {
      throw invalid("sessions", "is only for a token of scope service that has no person");
    }
    const callback = callbackOf(asked, maker);
    const token = newSecret("hp");
    return this.store.write(async (db, now) => {
      const person_id = person && await checkRoomForToken(db, person);
      if (maker.scope !== "admin") await checkNameIsFree(db, name);
      const id = this.store.newId("tok");
      const row = {
        id,
        hash: sha256(token),
        name,
        scope,
        person,
        tools: tools ?? [],
        servers: servers ?? null,
        sessions: Number(asked.sessions ?? false),
        confined: Number(maker.scope !== "admin"),
        ...callback,
        created_at: now,
        expires_at: expiryOf(asked.expires_at, maker, now),
        last_used_at: null,
      };
      await insertToken(db, row);
      await appendAudit(db, now, [tokenEntry("token_created", { ...row, person_id }, actorOf(maker))]);
      return { ...tokenView(row), token, callback_secret: callback?.callback_secret };
    });
  }

  async listTokens(page: PageQuery, caller: Principal): Promise<Page<Token>> {
    return mapPage(await this.store.read((db) => pageTokens(db, page, heldTo(caller))), tokenView);
  }

  /** The token keeps its id, and so its turns, threads and keys. The old secrets end, with all that they opened. */
  async rotateToken(id: string, caller: Principal): Promise<CreatedToken> {
    const secret = newSecret("hp");
    const rotated = await this.store.write(async (db, now) => {
      const token = await tokenToManage(db, id, caller);
      const refusal = whyNotRotateToken(caller, token);
      if (refusal) throw forbidden(refusal);
      if (hasExpired(token, now)) throw new Problem(409, "token_expired", "The token has expired. Make a new one.");
      const callback_secret = token.callback_prefix ? newCallbackSecret() : null;
      await replaceTokenSecrets(db, token, { hash: sha256(secret), callback_secret });
      await appendAudit(db, now, [tokenEntry("token_rotated", token, actorOf(caller))]);
      return { ...token, callback_secret };
    });
    this.announceRevocation();
    return { ...tokenView(rotated), token: secret, callback_secret: rotated.callback_secret ?? undefined };
  }

  async revokeToken(id: string, caller: Principal): Promise<void> {
    await this.store.write(async (db, now) => {
      const token = await tokenToManage(db, id, caller);
      const refusal = whyNotRevokeToken(caller, token);
      if (refusal) throw forbidden(refusal);
      await deleteToken(db, id, actorOf(caller));
      await appendAudit(db, now, [tokenEntry("token_revoked", token, actorOf(caller))]);
    });
    this.announceRevocation();
  }

  /** At most one write for a token in each period, which no request waits for. */
  #noteUse({ id, last_used_at }: TokenRow): void {
    const isRecent = last_used_at !== null &&
      this.store.database.now() - last_used_at < LIMITS.tokenUseMinutes * 60_000;
    if (isRecent || this.#notingUse.has(id)) return;
    this.#notingUse.add(id);
    // If the write fails, the token's next use tries again.
    this.store.write((db, now) => noteTokenUse(db, id, now)).catch(() => {}).finally(() => this.#notingUse.delete(id));
  }
}
