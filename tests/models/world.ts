import { join } from "node:path";
import { Client } from "../../src/client/mod.ts";
import { loadSettings } from "../../src/config/settings.ts";
import { openRuntime } from "../../src/server/runtime.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { TestSession, TOKEN } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { strictProviders } from "./strict/mod.ts";

/** A whole Holdpoint inside this process, with the strict mocks as its providers. */
async function openWorld(moreConfig: (url: string) => string) {
  await using resources = new AsyncDisposableStack();
  const mock = resources.use(strictProviders());
  const { path } = resources.use(tempFolder());
  const [home, workspace] = [join(path, "home"), join(path, "workspace")];
  writeFiles(home, { "config.toml": `sandbox = "off"\n${mock.config}${moreConfig(mock.url)}` });
  writeFiles(workspace, { "small.txt": "small\n", "empty.txt": "", "large.txt": "a line of the file\n".repeat(600) });
  const logged: string[] = [];
  const log = (_: string, message: string) => void logged.push(message);
  const settings = await loadSettings(home, { HOLDPOINT_RETRY_DELAYS: "0,0,0" });
  const options = { settings, databaseUrl: join(home, "holdpoint.db"), adminToken: TOKEN, workspace, log };
  const runtime = resources.adopt(await openRuntime(options), (it) => it.close());
  runtime.start();
  const client = new Client({ url: "http://127.0.0.1", token: TOKEN, fetch: async (it) => await runtime.fetch(it) });
  const session = async (model: string, more = {}) =>
    new TestSession({ client } as never, (await client.createSession({ model, ...more })).id);
  return Object.assign(resources.move(), { mock, logged, client, session, workspace, store: runtime.services.store });
}

/** One world for a file. Each test finds the mocks reset. */
export function sharedWorld(moreConfig = (_url: string) => "") {
  const world = shared(() => openWorld(moreConfig));
  return async () => {
    const opened = await world();
    opened.mock.reset();
    return opened;
  };
}

export const read = (path: string, more = {}) => ({ name: "read_file", arguments: { path, ...more } });
export const write = (path: string) => ({ name: "write_file", arguments: { path, content: "written" } });
