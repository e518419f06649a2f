import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "../src/client/mod.ts";
import { Gauges, wallClock } from "./measure.ts";
import type { Model } from "./model.ts";

const TOKEN = "benchmark-token";
export const HEADERS = { Authorization: `Bearer ${TOKEN}` };

/** The fields that are read of sessions, turns and requests. */
type Reply = { id: string; status: string; reply?: string; open_requests: { id: string }[] };

/** A real `serve` process, with its state in a temporary folder. */
export class Server {
  readonly #folder = Deno.makeTempDirSync({ prefix: "holdpoint-bench-" });
  readonly #home = join(this.#folder, "home");
  readonly env = { HOLDPOINT_HOME: this.#home, HOLDPOINT_TOKEN: TOKEN, HOLDPOINT_DB: "" };
  readonly databasePath = join(this.#home, "holdpoint.db");
  readonly workspace = join(this.#folder, "workspace");
  #process: Deno.ChildProcess | null = null;
  url = "";
  client!: Client;
  gauges!: Gauges;

  constructor(readonly model: Model, sandbox: "off" | "auto" | "required" = "off", moreConfig = "") {
    for (const name of ["home", "workspace"]) Deno.mkdirSync(join(this.#folder, name));
    const config =
      `model = "bench/m"\nsandbox = "${sandbox}"\n${moreConfig}\n[providers.bench]\nbase_url = "${model.url}"\n`;
    Deno.writeTextFileSync(join(this.#home, "config.toml"), config);
  }

  /** Gives the milliseconds from spawning it to its saying that it listens. */
  async start(): Promise<number> {
    const main = fileURLToPath(new URL("../main.ts", import.meta.url));
    const flags = Deno.env.get("BENCH_DENO_FLAGS")?.split(" ") ?? [];
    const began = performance.now();
    this.#process = new Deno.Command(Deno.execPath(), {
      args: ["run", "-A", ...flags, main, "serve", "--port", "0", "--workspace", this.workspace],
      env: this.env,
      stdout: "piped",
      stderr: "null",
    }).spawn();
    const { value } = await this.#process.stdout.getReader().read();
    const took = performance.now() - began;
    this.url = /listening on (\S+)/.exec(new TextDecoder().decode(value))![1]!;
    this.client = new Client({ url: this.url, token: TOKEN });
    this.gauges = new Gauges(this.#process.pid);
    return took;
  }

  async stop(): Promise<void> {
    this.#process?.kill("SIGTERM");
    await this.#process?.status;
    this.#process = null;
  }

  /** A new session unless one is given, a prompt, an approval, `echo hi`, a second model call, and the end. */
  async turn(sessionId?: string): Promise<{ began: number; requestSeen: number }> {
    const began = wallClock();
    const id = sessionId ?? (await this.#call("/sessions", {})).id;
    const waiting = await this.#call(`/sessions/${id}/prompts?wait=60`, { prompt: "run" });
    const requestSeen = wallClock();
    await this.#call(`/inbox/${waiting.open_requests[0]!.id}/resolve`, { decision: "allow" });
    const ended = await this.#call(`/sessions/${id}/turns/${waiting.id}?wait=60&until=ended`);
    if (ended.reply !== "done") throw new Error(`The turn did not finish: ${JSON.stringify(ended)}`);
    return { began, requestSeen };
  }

  /** A request from outside is filed, answered and collected. */
  async hold(): Promise<void> {
    const { id } = await this.#call("/inbox", { title: "Ship it?" });
    await this.#call(`/inbox/${id}/resolve`, { decision: "allow" });
    const collected = await this.#call(`/inbox/${id}?wait=60`);
    if (collected.status !== "resolved") throw new Error(`The answer did not arrive: ${JSON.stringify(collected)}`);
  }

  /** Bare `fetch`, since the driver shares the processors with the server. */
  async #call(path: string, body?: object): Promise<Reply> {
    const init = { method: body ? "POST" : "GET", headers: HEADERS, body: JSON.stringify(body) };
    return await (await fetch(`${this.url}/v1${path}`, init)).json();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop();
    Deno.removeSync(this.#folder, { recursive: true });
  }
}
