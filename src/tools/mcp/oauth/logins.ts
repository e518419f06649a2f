import { configuredServer, mayLogIn } from "../../../config/mcp.ts";
import type { Secrets } from "../../../config/secrets.ts";
import type { Settings } from "../../../config/settings.ts";
import type { Database } from "../../../store/database.ts";
import { openIfMigrated } from "../../../store/open.ts";
import type { Login } from "./login.ts";

export type OpenLogin = () => Promise<Login>;

/** The OAuth logins of the servers of config.toml. A session's or an editor's own server never has one. */
export class McpLogins {
  readonly #logins = new Map<string, Promise<Login>>();
  #opened?: Promise<Database | null>;

  /** `source` is a URL for a process that does not otherwise use the database, which is then opened when needed. */
  constructor(
    private readonly settings: Settings,
    readonly secrets: Secrets,
    private readonly source: Database | string,
  ) {}

  get names(): string[] {
    return Object.entries(this.settings.config.mcp).filter(([, entry]) => mayLogIn(entry)).map(([name]) => name);
  }

  /** Undefined for a server that cannot have a login. */
  of(name: string): OpenLogin | undefined {
    if (!this.names.includes(name)) return undefined;
    return () => {
      if (!this.#logins.has(name)) this.#logins.set(name, this.#open(name));
      return this.#logins.get(name)!;
    };
  }

  /** Null if no server has made it yet. */
  async database(): Promise<Database | null> {
    if (typeof this.source !== "string") return this.source;
    try {
      return await (this.#opened ??= openIfMigrated(this.source));
    } catch (error) {
      this.#opened = undefined;
      throw error;
    }
  }

  /** Waits for refreshes, since a rotated token that is not stored is lost. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#logins.values().map(async (login) => (await login).close()));
    await (await this.#opened?.catch(() => null))?.close();
  }

  async #open(name: string): Promise<Login> {
    const { Login } = await import("./login.ts");
    const { config, env } = this.settings;
    return new Login(name, configuredServer(config.mcp[name]!, env), this.secrets, () => this.database());
  }
}
