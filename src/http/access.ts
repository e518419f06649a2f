import {
  type CreatedToken,
  LIMITS,
  type NewToken,
  notFound,
  type Page,
  type PageQuery,
  type Token,
  type TokenScope,
} from "../contract/mod.ts";
import { mapPage } from "../store/paging.ts";
import type { Store } from "../store/store.ts";
import {
  deleteLogin,
  deleteToken,
  findLogin,
  findToken,
  insertLogin,
  insertToken,
  pageTokens,
} from "../store/tokens.ts";
import { tokenView } from "../store/views.ts";
import { newSecret, sha256 } from "../support/ids.ts";

/** Whose token a request came with. */
export interface Caller {
  /** The token's id. It is `admin` for the admin token in every process, even where the token's value differs. */
  id: string;
  name: string;
  scope: TokenScope;
  /** The token's SHA-256. */
  hash: string;
}

/** Whoever holds a stream or a long poll open. */
export interface Reader {
  tokenId: string;
  isAdmin: boolean;
  /** Keeps its connection from being closed as idle. */
  pin(): Disposable | undefined;
  /** Whether the token, and the login if there is one, still hold. */
  isAuthorized(): Promise<boolean>;
}

/** Tokens and logins. Only their hashes are stored or compared. */
export class Access {
  readonly #admin: Caller;
  readonly #revocationListeners: (() => void)[] = [];
  #loginCode: { hash: string; expiresAt: number } | null = null;

  constructor(private readonly store: Store, adminToken: string) {
    this.#admin = { id: "admin", name: "admin", scope: "admin", hash: sha256(adminToken) };
  }

  byToken(token: string): Promise<Caller | undefined> {
    return this.byHash(sha256(token));
  }

  /** A login is valid only while the token that made it is. */
  async byLogin(id: string): Promise<Caller | undefined> {
    const hash = sha256(id);
    const login = await this.store.sharedRead(`login ${hash}`, (db) => findLogin(db, hash, this.store.database.now()));
    return login && await this.byHash(login.token_hash);
  }

  async byHash(hash: string): Promise<Caller | undefined> {
    if (hash === this.#admin.hash) return this.#admin;
    return await this.store.sharedRead(`token ${hash}`, (db) => findToken(db, hash));
  }

  /** `listener` is called when this process has ended a token or a login. */
  afterRevocation(listener: () => void): void {
    this.#revocationListeners.push(listener);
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

  async logout(id: string): Promise<void> {
    await this.store.write((db) => deleteLogin(db, sha256(id)));
    for (const listener of this.#revocationListeners) listener();
  }

  createToken({ name, scope }: NewToken): Promise<CreatedToken> {
    const token = newSecret("hp");
    return this.store.write(async (db, now) => {
      const row = { id: this.store.newId("tok"), hash: sha256(token), name, scope, created_at: now };
      await insertToken(db, row);
      return { ...tokenView(row), token };
    });
  }

  async listTokens(page: PageQuery): Promise<Page<Token>> {
    return mapPage(await this.store.read((db) => pageTokens(db, page)), tokenView);
  }

  async revokeToken(id: string): Promise<void> {
    if (!await this.store.write((db) => deleteToken(db, id))) throw notFound("token", id);
    for (const listener of this.#revocationListeners) listener();
  }
}
