import {
  type CreatedToken,
  invalid,
  LIMITS,
  type NewToken,
  notFound,
  type Page,
  type PageQuery,
  Problem,
  type Ticket,
  type Token,
} from "../contract/mod.ts";
import { actorOf, heldTo, type Principal, whyNotManageToken } from "../policy/access.ts";
import { readersOf } from "../store/addresses.ts";
import { appendAudit, type NewAuditEntry } from "../store/audit.ts";
import { mapPage } from "../store/paging.ts";
import { findPerson, lockPeople } from "../store/people.ts";
import type { TokenRow } from "../store/rows.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import {
  ADMIN_TOKEN_ID,
  deleteLogin,
  deleteToken,
  findLogin,
  findToken,
  findTokenById,
  insertLogin,
  insertToken,
  noteTokenUse,
  pageTokens,
  tokenIdsOf,
} from "../store/tokens.ts";
import { tokenView } from "../store/views.ts";
import { timestamp } from "../support/clock.ts";
import { newSecret, sha256 } from "../support/ids.ts";
import { forbidden } from "./authorize.ts";

/** Whose token a request came with. */
export interface Caller extends Principal {
  /** The token's SHA-256. */
  hash: string;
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
  /** Keeps its connection from being closed as idle. */
  pin(): Disposable | undefined;
  /** Whether the token, login or ticket still holds. "changed" means that it does, but its person's groups differ. */
  standing(): Promise<"valid" | "changed" | "revoked">;
}

/** Gives the person's id. */
async function checkRoomForToken(db: Db, person: string): Promise<string> {
  await lockPeople(db);
  const found = await findPerson(db, person);
  if (!found) throw invalid("person", `there is no person named ${person}`);
  if ((await tokenIdsOf(db, person)).length >= LIMITS.personTokens) {
    throw new Problem(
      409,
      "too_many_tokens",
      `${person} has the limit of ${LIMITS.personTokens} tokens. Revoke one first.`,
    );
  }
  return found.id;
}

export function tokenEntry(
  type: "token_created" | "token_revoked",
  { id, name, scope, person, person_id, tools, servers }: TokenRow & { person_id: string | null },
  caller: Principal,
): NewAuditEntry {
  return {
    type,
    actor: actorOf(caller),
    arguments: { id, name, scope, person, tools, ...servers && { servers } },
    readers: readersOf(person_id, []),
  };
}

/** A ticket is stored as a login to one path. No cookie's hash has this prefix, so a ticket cannot pass for one. */
function ticketHash(ticket: string, path: string): string {
  return `ticket ${sha256(JSON.stringify([ticket, path]))}`;
}

/** Tokens, logins and tickets. Only their hashes are stored or compared. */
export class Access {
  readonly #admin: Caller;
  readonly #revocationListeners: (() => void)[] = [];
  readonly #notingUse = new Set<string>();
  #loginCode: { hash: string; expiresAt: number } | null = null;

  constructor(private readonly store: Store, adminToken: string) {
    const hash = sha256(adminToken);
    const nobody = { person: null, person_id: null, groups: [], inboxes: [] };
    this.#admin = { id: ADMIN_TOKEN_ID, name: "admin", scope: "admin", ...nobody, tools: [], hash };
  }

  byToken(token: string): Promise<Caller | undefined> {
    return this.byHash(sha256(token));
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
    return login && await this.byHash(login.token_hash);
  }

  async byHash(hash: string): Promise<Caller | undefined> {
    if (hash === this.#admin.hash) return this.#admin;
    const token = await this.store.sharedRead(`token ${hash}`, (db) => findToken(db, hash), "peek");
    if (token) this.#noteUse(token);
    return token;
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

  /** Returns the id to put in the cookie. */
  async login({ hash: token_hash }: Caller): Promise<string> {
    const id = newSecret("login");
    const lifetimeMs = LIMITS.loginDays * 86_400_000;
    await this.store.write((db, now) =>
      insertLogin(db, { hash: sha256(id), token_hash, expires_at: now + lifetimeMs }, now)
    );
    return id;
  }

  createTicket({ hash: token_hash }: Caller, path: string): Promise<Ticket> {
    const ticket = newSecret("ticket");
    return this.store.write(async (db, now) => {
      const expires_at = now + LIMITS.ticketHours * 3_600_000;
      await insertLogin(db, { hash: ticketHash(ticket, path), token_hash, expires_at }, now);
      return { ticket, expires_at: timestamp(expires_at) };
    });
  }

  async logout(id: string): Promise<void> {
    await this.store.write((db) => deleteLogin(db, sha256(id)));
    this.announceRevocation();
  }

  /** A member's token is their own unless it names a person. */
  createToken({ name, scope, person: named, tools, servers }: NewToken, maker: Principal): Promise<CreatedToken> {
    const person = named ?? heldTo(maker);
    const refusal = whyNotManageToken(maker, { scope, person });
    if (refusal) throw forbidden(refusal);
    if (scope === "member" && person === null) throw invalid("person", "is required for a token of scope member");
    if (tools?.length && scope !== "service") throw invalid("tools", "are only for a token of scope service");
    const token = newSecret("hp");
    return this.store.write(async (db, now) => {
      const person_id = person && await checkRoomForToken(db, person);
      const id = this.store.newId("tok");
      const row = {
        id,
        hash: sha256(token),
        name,
        scope,
        person,
        tools: tools ?? [],
        servers: servers ?? null,
        confined: Number(maker.scope !== "admin"),
        created_at: now,
        last_used_at: null,
      };
      await insertToken(db, row);
      await appendAudit(db, now, [tokenEntry("token_created", { ...row, person_id }, maker)]);
      return { ...tokenView(row), token };
    });
  }

  async listTokens(page: PageQuery, caller: Principal): Promise<Page<Token>> {
    return mapPage(await this.store.read((db) => pageTokens(db, page, heldTo(caller))), tokenView);
  }

  async revokeToken(id: string, caller: Principal): Promise<void> {
    await this.store.write(async (db, now) => {
      await lockPeople(db);
      const token = await findTokenById(db, id);
      const owner = heldTo(caller);
      if (!token || (owner !== null && token.person !== owner)) throw notFound("token", id);
      const refusal = whyNotManageToken(caller, token);
      if (refusal) throw forbidden(refusal);
      await deleteToken(db, id, actorOf(caller));
      await appendAudit(db, now, [tokenEntry("token_revoked", token, caller)]);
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
