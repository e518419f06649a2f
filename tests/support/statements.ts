/** Counts what a server in this process asks of its database file. */
import Libsql from "libsql";
import { fakeModel } from "./fake-model.ts";
import { ALLOW, calls, say, shell } from "./script.ts";
import { startServer } from "./server.ts";

/** Every statement that runs from now on, on a connection that is yet to prepare it. */
export function recordStatements() {
  const run: string[] = [];
  const { prepare, exec } = Libsql.prototype;
  Libsql.prototype.prepare = function (sql) {
    const statement = prepare.call(this, sql);
    for (const method of ["get", "run"]) {
      const original = statement[method];
      statement[method] = (...values) => (run.push(sql), original.apply(statement, values));
    }
    return statement;
  };
  Libsql.prototype.exec = function (sql) {
    if (sql === "BEGIN IMMEDIATE") run.push(sql);
    return exec.call(this, sql);
  };
  return { run, [Symbol.dispose]: () => Object.assign(Libsql.prototype, { prepare, exec }) };
}

/** The statements, without transaction control, and the commits of a hold and of a turn with one approved command. */
export async function countStatements() {
  using recorded = recordStatements();
  using model = fakeModel();
  await using server = await startServer({ config: model.config() });
  const { client } = server;

  /** The median of five, which leaves out the server's start and its timers. */
  async function count(work, prepare = () => {}) {
    const runs = [];
    for (let at = 0; at < 5; at++) {
      const prepared = await prepare();
      recorded.run.length = 0;
      await work(prepared);
      const statements = recorded.run.filter((sql) => !/^(begin|pragma)/i.test(sql));
      runs.push({ statements, commits: recorded.run.filter((sql) => sql === "BEGIN IMMEDIATE").length });
    }
    return runs.sort((a, b) => a.statements.length - b.statements.length)[2];
  }

  const hold = (more) => async () => {
    const { id } = (await server.http("POST", "/v1/inbox", { title: "Go?", ...more() })).json;
    await client.resolve(id, ALLOW);
    await server.http("GET", `/v1/inbox/${id}?wait=5`);
  };
  const turn = async (session) => {
    model.replies.push(calls(shell("echo hi")), say("done"));
    const { open_requests: [request] } = await session.prompt();
    await client.resolve(request.id, ALLOW);
    await session.ended();
  };
  return {
    "a hold": await count(hold(() => ({}))),
    "a hold with a key": await count(hold(() => ({ key: crypto.randomUUID() }))),
    "a new session": await count(() => server.session()),
    "a turn": await count(turn, () => server.session()),
  };
}
