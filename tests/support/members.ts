import { allPages, Client } from "../../src/client/mod.ts";
import { type TestServer, TestSession } from "./server.ts";

let count = 0;

/** Adds a person with a name of their own, so that tests can share a server. The workspace is their folder. */
export async function addMember(server: TestServer, groups: string[] = [], scope = "member") {
  const name = `person${++count}`;
  await server.client.call("POST", "/v1/people", { body: { name, groups, folders: [server.workspace] } });
  return await withNewToken(server, name, scope);
}

export async function withNewToken(server: TestServer, name: string, scope = "member") {
  const { token } = await server.client.createToken({ name: `${name}-${scope}`, scope, person: name });
  const client = new Client({ url: server.url, token });
  const http = (method: string, path: string, body?: unknown, headers = {}) =>
    server.http(method, path, body, { ...headers, Authorization: `Bearer ${token}` });
  return {
    name,
    token,
    client,
    http,
    resolve: (id: string, answer: object, headers = {}) => http("POST", `/v1/inbox/${id}/resolve`, answer, headers),
    audit: (query = {}) => allPages((page) => client.audit({ ...query, ...page })),
    /** A new session of theirs, which they have prompted. The result acts on it as the admin. */
    async start(script?: unknown[], more = {}) {
      const session = new TestSession(server, (await client.createSession({ script, ...more })).id);
      session.turnId = (await client.prompt(session.id, { prompt: "go" })).id;
      return session;
    },
  };
}
