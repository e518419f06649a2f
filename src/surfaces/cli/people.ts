import { resolve } from "node:path";
import { allPages } from "../../client/mod.ts";
import { LIMITS } from "../../contract/limits.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { print, tell } from "./terminal/output.ts";
import { inline, table, visibleJson } from "./terminal/text.ts";

type Options = ServerOptions & { json?: boolean };

interface AddOptions extends Options {
  group?: string[];
  folder?: string[];
  email?: string;
  slack?: string;
  telegram?: string;
  ntfyTopic?: string;
}

/** stdout is the link alone, so that a script can send it on. */
export async function add(name: string, options: AddOptions): Promise<void> {
  const client = connect(options);
  const person = await client.createPerson({
    name,
    groups: options.group?.flatMap((list) => list.split(",").map((group) => group.trim())),
    // A ~ that the shell has left alone means the server's home folder.
    folders: options.folder?.map((folder) => folder.startsWith("~") ? folder : resolve(folder)),
    email: options.email,
    slack: options.slack,
    telegram: options.telegram,
    ntfy_topic: options.ntfyTopic,
  });
  const { token } = await client.createToken({ name, scope: "member", person: name });
  const link = `${client.options.url}/#token=${token}`;
  if (options.json) return void print(visibleJson({ ...person, token, link }, 2));
  tell(
    `Added ${
      inline(name)
    }. This link logs them in, and what follows #token= is their token. It is shown only this once:`,
  );
  print(inline(link));
}

export async function list(options: Options): Promise<void> {
  const client = connect(options);
  const all = await allPages((page) => client.people(page));
  const rows = all.map(({ name, groups, folders }) =>
    [name, groups.join(", ") || "-", folders.join(", ") || "-"].map(inline)
  );
  if (options.json) print(visibleJson(all, 2));
  else if (rows.length === 0) tell('There are no people. Add one with "holdpoint people add NAME".');
  else print(table([["NAME", "GROUPS", "FOLDERS"], ...rows]));
}

export async function link(name: string, options: Options): Promise<void> {
  const made = await connect(options).createLinkCode(name);
  if (options.json) return void print(visibleJson(made, 2));
  const when = `within ${LIMITS.chatLinkMinutes} minutes`;
  tell(
    `Send this code to the bot in Slack or Telegram ${when}. The account that sends it will answer as ${inline(name)}:`,
  );
  print(inline(made.code));
}

export async function remove(name: string, options: Options): Promise<void> {
  await connect(options).deletePerson(name);
  print(`Removed ${inline(name)}, and revoked their tokens. Their sessions remain.`);
}
