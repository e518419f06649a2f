/** What no document of the server lists, found by making it happen. */
import { join } from "node:path";
import { LIMITS } from "../../src/contract/mod.ts";
import { exists } from "../support/files.ts";
import { ALLOW, call, calls, DENY, say, shell } from "../support/script.ts";
import { holdpoint, type TestServer, TOKEN } from "../support/server.ts";

/** The status and code of each refusal, by its cause. */
export async function describeProblems(server: TestServer): Promise<string[]> {
  const session = await server.session([calls(shell("true")), say("done")]);
  const resolve = `/v1/inbox/${(await session.prompt()).open_requests[0].id}/resolve`;
  await session.answer(DENY);
  const { token } = await server.client.createToken({ name: "refused", scope: "inbox" });
  const modelless = await server.session();
  const keyless = await server.session(undefined, { model: "openai/m" });
  const key = { "Idempotency-Key": "used" };
  await server.http("POST", "/v1/sessions", { title: "first", script: [] }, key);
  const causes: Record<string, Parameters<TestServer["http"]>> = {
    "a wrong token": ["GET", "/v1/sessions", undefined, { Authorization: "Bearer wrong" }],
    "a token of too small a scope": ["GET", "/v1/sessions", undefined, { Authorization: `Bearer ${token}` }],
    "a login from another origin": ["POST", "/v1/login", { token }, { Origin: "http://127.0.0.1:1" }],
    "an unknown id": ["GET", "/v1/sessions/none"],
    "an unknown route": ["GET", "/v1/none"],
    "a wrong method": ["PUT", "/v1/sessions", {}],
    "a body that is not JSON": ["POST", "/v1/sessions", "{"],
    "a field of the wrong type": ["POST", "/v1/sessions", { title: 1 }],
    "a body nested too deep": ["POST", "/v1/sessions", "[".repeat(10_000) + "]".repeat(10_000)],
    "a prompt over its limit": ["POST", `${session.path}/prompts`, { prompt: "x".repeat(LIMITS.promptChars + 1) }],
    "a prompt with no model": ["POST", `${modelless.path}/prompts`, { prompt: "go" }],
    "a prompt to a provider without its key": ["POST", `${keyless.path}/prompts`, { prompt: "go" }],
    "an unknown provider": ["POST", "/v1/sessions", { model: "none/none" }],
    "a cursor that is no number": ["GET", `${session.path}/events?after=x`],
    "a second answer": ["POST", resolve, ALLOW],
    "a key used with another body": ["POST", "/v1/sessions", { title: "second", script: [] }, key],
  };
  const facts = [];
  for (const [cause, request] of Object.entries(causes)) {
    const { status, json } = await server.http(...request);
    facts.push(`${status} ${json.code} for ${cause}`);
  }
  return facts;
}

/** The server's environment. Its database is `database`. */
export function variablesFor(database: string) {
  return { HOLDPOINT_DB: `file:${database}`, HOLDPOINT_RETRY_DELAYS: "0.01" };
}

/** The variables that have their effect, on a server that was started with `variablesFor(database)`. */
export async function describeVariables(server: TestServer, database: string): Promise<string[]> {
  const scratch = await server.session([calls(shell('test -d "$HOLDPOINT_SCRATCH" && echo a-folder')), say("done")]);
  await scratch.prompt();
  await scratch.answer(ALLOW);
  const retried = await server.session([{ error: "overloaded", error_type: "APIConnectionError" }, say("done")]);
  await retried.prompt();
  const elsewhere = { HOLDPOINT_HOME: join(server.folder.path, "other"), HOLDPOINT_TOKEN: TOKEN };
  const listed = await holdpoint(["sessions", "--json"], { ...elsewhere, HOLDPOINT_URL: server.url });
  const effects = {
    HOLDPOINT_HOME: exists(server.home, "work", scratch.id),
    HOLDPOINT_TOKEN: (await server.http("GET", "/v1/server")).status === 200,
    HOLDPOINT_DB: exists(database),
    HOLDPOINT_URL: listed.stdout.includes(scratch.id),
    HOLDPOINT_RETRY_DELAYS: (await retried.events("provider_retry"))[0]?.data.of === 1,
    HOLDPOINT_SCRATCH: (await scratch.calls())[0].result?.includes("a-folder"),
  };
  return Object.entries(effects).filter(([, works]) => works).map(([name]) => name);
}

/** Each metric with its type and its labels. Those of model calls appear only once a turn has run. */
export async function describeMetrics(server: TestServer): Promise<string[]> {
  await (await server.session([calls(call("list_files")), say("done")])).prompt();
  const { text } = await server.http("GET", "/metrics");
  const types = [...text.matchAll(/^# TYPE (\w+) (\w+)$/gm)].map(([, name, type]) => `the ${type} ${name}`);
  const labels = [...text.matchAll(/^(\w+)\{(.*)\}/gm)].flatMap(([, name, pairs]) =>
    [...pairs.matchAll(/(\w+)="[^"]*"/g)]
      .map(([pair, label]) => `${name}{${["le", "version"].includes(label) ? label : pair.replaceAll('"', "")}}`)
  );
  return [...new Set([...types, ...labels])].sort();
}
