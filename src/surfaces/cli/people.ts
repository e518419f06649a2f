import { resolve } from "node:path";
import { allPages, type Client } from "../../client/mod.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Person, PersonPatch } from "../../contract/mod.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { usage } from "./failure.ts";
import { print, tell } from "./terminal/output.ts";
import { ago, brief, inline, table, visibleJson } from "./terminal/text.ts";

type Options = ServerOptions & { json?: boolean };

interface Fields extends Options {
  group?: string[];
  folder?: string[];
  email?: string;
  slack?: string;
  telegram?: string;
  ntfyTopic?: string;
}

/** An empty value clears its field. */
function patchOf({ group, folder, email, slack, telegram, ntfyTopic }: Fields): PersonPatch {
  const orNull = (value?: string): string | null | undefined => value === "" ? null : value;
  return {
    groups: group?.flatMap((list) => list.split(",").map((name) => name.trim())).filter(Boolean),
    // A ~ that the shell has left alone means the server's home folder.
    folders: folder?.filter(Boolean).map((path) => path.startsWith("~") ? path : resolve(path)),
    email: orNull(email),
    slack: orNull(slack),
    telegram: orNull(telegram),
    ntfy_topic: orNull(ntfyTopic),
  };
}

async function inviteOf(client: Client, name: string): Promise<{ link: string; expires_at: string }> {
  const { code, link, expires_at } = await client.invitePerson(name);
  return { link: link ?? `${client.options.url}/#token=${code}`, expires_at };
}

const ONCE = `once, within ${LIMITS.inviteDays} days:`;

/** stdout is the link alone, so that a script can send it on. One that asks for JSON also gets a token of theirs. */
export async function add(name: string, options: Fields): Promise<void> {
  const client = connect(options);
  const person = await client.createPerson({ name, ...patchOf(options) });
  const { link } = await inviteOf(client, name);
  if (options.json) {
    const { token } = await client.createToken({ name, scope: "member", person: name });
    return void print(visibleJson({ ...person, token, link }, 2));
  }
  tell(`Added ${inline(name)}. This link logs them in ${ONCE}`);
  print(inline(link));
}

export async function invite(name: string, options: Options): Promise<void> {
  const made = await inviteOf(connect(options), name);
  if (options.json) return void print(visibleJson(made, 2));
  tell(`This link replaces any unused one, and logs ${inline(name)} in ${ONCE}`);
  print(inline(made.link));
}

export async function edit(name: string, options: Fields): Promise<void> {
  const patch = patchOf(options);
  if (Object.values(patch).every((value) => value === undefined)) {
    throw usage("say what to change, as in: holdpoint people edit NAME --group finance");
  }
  const person = await connect(options).updatePerson(name, patch);
  print(options.json ? visibleJson(person, 2) : tableOf([person]));
}

function tableOf(people: Person[]): string {
  const rows = people.map(({ name, groups, folders, email }) =>
    [name, groups.join(", "), folders.join(", "), email].map((cell) => inline(cell || "-"))
  );
  return table([["NAME", "GROUPS", "FOLDERS", "EMAIL"], ...rows]);
}

export async function logins(person: string | undefined, options: Options): Promise<void> {
  const client = connect(options);
  const all = await allPages((page) => client.logins({ ...page, person }));
  const rows = all.map((
    it,
  ) => [
    inline(it.id),
    inline(it.person ?? "-"),
    ago(it.created_at),
    brief(it.token ?? "-"),
    brief(it.user_agent ?? "-"),
  ]);
  if (options.json) print(visibleJson(all, 2));
  else if (rows.length === 0) tell("No browser is logged in.");
  else print(table([["ID", "PERSON", "MADE", "TOKEN", "BROWSER"], ...rows]));
}

export async function logout(id: string, options: Options): Promise<void> {
  await connect(options).endLogin(id);
  print(`Ended ${inline(id)}.`);
}

export async function list(options: Options): Promise<void> {
  const client = connect(options);
  const all = await allPages((page) => client.people(page));
  if (options.json) print(visibleJson(all, 2));
  else if (all.length === 0) tell('There are no people. Add one with "holdpoint people add NAME".');
  else print(tableOf(all));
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
