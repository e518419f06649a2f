import type { ResolvedServer } from "../../../config/mcp.ts";
import type { Secrets } from "../../../config/secrets.ts";
import { LIMITS } from "../../../contract/mod.ts";
import type { Database } from "../../../store/database.ts";
import type { McpCredentials, McpLoginRow } from "../../../store/mcp-login-rows.ts";
import { findMcpLogin, lockMcpLogin, replaceMcpLogin } from "../../../store/mcp-logins.ts";
import { sleep } from "../../../support/clock.ts";
import { newId, sha256 } from "../../../support/ids.ts";
import { rootMessage } from "../../../support/net/errors.ts";
import { oneLine } from "../../../support/text.ts";
import { LoginFault, loginNeeded } from "./fault.ts";

/** Longer than a refresh can take, so that it runs out only for a process that has died. */
const LOCK_MS = (LIMITS.mcpOAuthSeconds + 5) * 1000;
const LOCK_POLL_MS = 50;
/** A refresh may revoke the token that still works, so a request waits this long for one that is under way. */
const PATIENCE_MS = 2000;
/** How long a server with no login is taken to have none, unless it answers 401. It saves a read for each call. */
const NO_LOGIN_MS = 1000;
/** After a refresh has failed, how long a token that still works is used before the next try. */
const RETRY_MS = 5000;
const UNANNOUNCED = { topics: () => [] };

/** One server's login, which all its connections in this process share. The database has the only copy. */
export class Login {
  readonly urlHash: string;
  /** Whether there was a login when it was last looked for. */
  exists = false;
  #readAt = -Infinity;
  #retryAt = -Infinity;
  #refreshing?: Promise<void>;
  /** The outcome of a refresh, until the database has taken it. */
  #unsaved?: { version: string; row: McpLoginRow };
  #closed = false;

  constructor(
    readonly name: string,
    readonly server: ResolvedServer,
    private readonly secrets: Secrets,
    private readonly database: () => Promise<Database | null>,
  ) {
    this.urlHash = sha256(server.settings.url!);
  }

  /**
   * The access token to send, refreshed if it is about to expire. Undefined if there is no login. After a 401,
   * `refused` has the token that was sent. Throws a LoginFault.
   */
  async token(refused?: { token: string | undefined }): Promise<string | undefined> {
    const seemsOpen = !this.exists && !refused;
    if (seemsOpen && performance.now() - this.#readAt < NO_LOGIN_MS) return undefined;
    try {
      return await this.#token(refused?.token);
    } catch (error) {
      if (error instanceof LoginFault) throw error;
      if (seemsOpen && !this.exists) return undefined;
      throw new LoginFault(`its login could not be read or stored: ${this.explain(error)}`);
    }
  }

  /** The access token as it is stored, however old. */
  async storedToken(): Promise<string | undefined> {
    return this.exists ? (await this.#read())?.credentials.access_token : undefined;
  }

  keepSecret(credentials: Partial<McpCredentials>): void {
    const { replaced = [], client, access_token, refresh_token } = credentials;
    const values = [...replaced, client?.client_secret, access_token, refresh_token];
    this.secrets.learn(this.name, values.filter((value) => value !== undefined));
  }

  explain(error: unknown): string {
    return oneLine(this.secrets.redact(rootMessage(error)), 500);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#refreshing?.catch(() => {});
    await this.#save();
  }

  async #token(refused: string | undefined): Promise<string | undefined> {
    let first: string | undefined;
    while (true) {
      const row = await this.#read();
      if (!row) return undefined;
      if (row.ended !== null) throw loginNeeded(this.name, `its login has ended (${row.ended})`);
      const database = (await this.database())!;
      const { access_token, refresh_token, expires_at, refresh_at } = row.credentials;
      // What a refresh has just given is used however short its life, or this would never end.
      if (row.version !== (first ??= row.version)) return access_token;
      const works = (): boolean => access_token !== refused && database.now() < (expires_at ?? Infinity);
      const isDue = database.now() >= (refresh_at ?? Infinity) && performance.now() >= this.#retryAt;
      if (works() && !(isDue && refresh_token)) return access_token;
      const isLockedLong = row.locked_until > database.now() &&
        row.locked_until - database.now() < LOCK_MS - PATIENCE_MS;
      if (works() && isLockedLong) return access_token;
      if (!refresh_token) throw loginNeeded(this.name, "its login has expired");
      if (this.#closed) throw new LoginFault("its login was not refreshed, since Holdpoint is stopping");
      try {
        await (this.#refreshing ??= this.#refresh(database, row).finally(() => this.#refreshing = undefined));
      } catch (error) {
        this.#retryAt = performance.now() + RETRY_MS;
        if (works()) return access_token;
        throw error;
      }
    }
  }

  async #read(): Promise<McpLoginRow | undefined> {
    await this.#save();
    const row = await (await this.database())?.peek((db) => findMcpLogin(db, this.name));
    if (row) this.keepSecret(row.credentials);
    this.exists = row?.url_hash === this.urlHash;
    this.#readAt = performance.now();
    return this.exists ? row : undefined;
  }

  /** A refresh token that is used twice may get the whole grant revoked, so only the holder of the lock uses it. */
  async #refresh(database: Database, row: McpLoginRow): Promise<void> {
    const { refreshed, endsLogin } = await import("./protocol.ts");
    const isMine = row.locked_until <= database.now() &&
      await database.write((db, now) => lockMcpLogin(db, row, now, now + LOCK_MS), UNANNOUNCED);
    if (!isMine) return await sleep(LOCK_POLL_MS);
    let changes: Partial<McpLoginRow> = {};
    try {
      const credentials = await refreshed(this.server, row.credentials, database.now());
      this.keepSecret(credentials);
      changes = { credentials, version: newId("ver") };
    } catch (error) {
      if (!endsLogin(error)) throw new LoginFault(`its login could not be refreshed: ${this.explain(error)}`);
      changes = { ended: this.explain(error) };
    } finally {
      this.#unsaved = { version: row.version, row: { ...row, ...changes, locked_until: 0 } };
      await this.#save();
    }
  }

  async #save(): Promise<void> {
    const unsaved = this.#unsaved;
    if (!unsaved) return;
    this.#unsaved = undefined;
    try {
      await (await this.database())!.write((db) => replaceMcpLogin(db, unsaved.version, unsaved.row), UNANNOUNCED);
    } catch (error) {
      this.#unsaved ??= unsaved;
      throw error;
    }
  }
}
