import { join } from "node:path";
import pg from "pg";
import { exists, tempFolder } from "./files.ts";
import { findProgram, testNeeding } from "./needs.ts";
import { until } from "./wait.ts";

const DEBIAN = "/usr/lib/postgresql";

/** Debian keeps the server's programs off the PATH. */
function findBin() {
  const versions = exists(DEBIAN) ? [...Deno.readDirSync(DEBIAN)].map(({ name }) => name).sort().reverse() : [];
  const initdb = versions.map((it) => join(DEBIAN, it, "bin/initdb")).find((it) => exists(it)) ?? findProgram("initdb");
  return initdb && join(Deno.realPathSync(initdb), "..");
}

const BIN = findBin();
export const testOnPostgres = testNeeding("postgresql", BIN);
export const HAS_POSTGRES = Boolean(BIN);
export const PASSWORD = "test p@ss/word#0123";

/** PostgreSQL will not run as root. */
const NOBODY = 65534;
export const USER = Deno.uid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

/** A port that is free, from below the range that the system hands out by itself: so it is still free after a restart. */
export function freePort(): number {
  while (true) {
    const port = 20_000 + Math.floor(Math.random() * 12_000);
    try {
      Deno.listen({ hostname: "127.0.0.1", port }).close();
      return port;
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse)) throw error;
    }
  }
}

/** A PostgreSQL of the test's own, on loopback, with a password. */
export class TestPostgres {
  readonly folder = tempFolder();
  readonly port = freePort();
  log = "";
  #process: Deno.ChildProcess | null = null;
  #databases = 0;

  constructor(readonly settings: Record<string, string>) {}

  url(database = "postgres") {
    return `postgres://holdpoint:${encodeURIComponent(PASSWORD)}@127.0.0.1:${this.port}/${database}`;
  }

  async create() {
    const { path } = this.folder;
    Deno.writeTextFileSync(join(path, "password"), PASSWORD);
    if (USER.uid) { for (const each of [path, join(path, "password")]) Deno.chownSync(each, NOBODY, NOBODY); }
    const args = ["-D", "data", "-U", "holdpoint", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N"];
    const { success, stderr } = await this.#command("initdb", [...args, "--no-locale"]).output();
    if (!success) throw new Error(`initdb failed: ${new TextDecoder().decode(stderr)}`);
  }

  async start() {
    const settings = { listen_addresses: "127.0.0.1", port: this.port, unix_socket_directories: "", ...this.settings };
    const args = Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    const process = this.#process = this.#command("postgres", ["-D", "data", ...args]).spawn();
    const from = this.log.length;
    let ended = false;
    (async () => {
      for await (const text of process.stderr.pipeThrough(new TextDecoderStream())) this.log += text;
      ended = true;
    })();
    await until("PostgreSQL is ready", () => ended || this.log.includes("ready to accept connections", from));
    if (ended) throw new Error(`PostgreSQL did not start:\n${this.log}`);
  }

  /** By default as in a crash: the next start recovers from the write-ahead log. */
  async stop(signal: "SIGQUIT" | "SIGINT" = "SIGQUIT") {
    const process = this.#process;
    this.#process = null;
    try {
      process?.kill(signal);
    } catch { /* It has ended by itself. */ }
    await process?.status;
  }

  /** Gives the URL of a new, empty database. */
  async database(options = "") {
    const name = `test_${++this.#databases}`;
    await this.query(`create database ${name} ${options}`);
    return this.url(name);
  }

  async query(sql: string, url = this.url()) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }

  /** Dumps one database and loads that into another, with PostgreSQL's own programs. */
  async copy(from: string, to: string) {
    for (const [name, ...args] of [["pg_dump", "-Fc", "-f", "dump", from], ["pg_restore", "-d", to, "dump"]]) {
      const { success, stderr } = await this.#command(name, args).output();
      if (!success) throw new Error(`${name} failed: ${new TextDecoder().decode(stderr)}`);
    }
  }

  async [Symbol.asyncDispose]() {
    await this.stop();
    this.folder[Symbol.dispose]();
  }

  #command(name: string, args: string[]) {
    const io = { stdin: "null", stdout: "null", stderr: "piped" } as const;
    const env = { clearEnv: true, env: { LC_ALL: "C" } };
    return new Deno.Command(join(BIN!, name), { args, cwd: this.folder.path, ...env, ...io, ...USER });
  }
}

/** The files of a PostgreSQL that never starts. Copying them costs far less than `initdb` does. */
let template: Promise<string> | undefined;

async function makeTemplate() {
  const postgres = new TestPostgres({});
  addEventListener("unload", () => postgres.folder[Symbol.dispose]());
  await postgres.create();
  return postgres.folder.path;
}

/** No test cuts the power, so by default it does not wait for the disk. */
export async function startPostgres(settings: Record<string, string> = {}) {
  const postgres = new TestPostgres({ fsync: "off", ...settings });
  try {
    const args = ["-a", `${await (template ??= makeTemplate())}/.`, postgres.folder.path];
    const { success, stderr } = await new Deno.Command("cp", { args }).output();
    if (!success) throw new Error(`cp failed: ${new TextDecoder().decode(stderr)}`);
    await postgres.start();
    return postgres;
  } catch (error) {
    await postgres[Symbol.asyncDispose]();
    throw error;
  }
}
