import { join } from "node:path";
import { Client } from "../../src/client/mod.ts";
import { type TestServer, TestSession } from "./server.ts";

let count = 0;

/** A server as the holder of `token` sees it. */
export function seenWith(server: TestServer, token: string) {
  const headers = { Authorization: `Bearer ${token}` };
  const view = {
    token,
    headers,
    client: new Client({ url: server.url, token }),
    http: (method: string, path: string, body?: unknown, more = {}) =>
      server.http(method, path, body, { ...headers, ...more }),
    async session(script?: unknown[], more = {}) {
      return new TestSession(view as never, (await view.client.createSession({ script, ...more } as never)).id);
    },
  };
  return view;
}

/** Adds a person with a name and a folder of their own, so that tests can share a server. */
export async function addPerson(server: TestServer, groups: string[] = []) {
  const name = `member${++count}`;
  const folder = join(server.folder.path, "team", name);
  Deno.mkdirSync(folder, { recursive: true });
  await server.client.createPerson({ name, groups, folders: [folder] });
  const { token } = await server.client.createToken({ name, scope: "member", person: name });
  return { name, folder, ...seenWith(server, token) };
}
