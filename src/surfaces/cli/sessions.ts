import { allPages } from "../../client/mod.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { print, tell } from "./terminal/output.ts";
import { ago, brief, inline, shortPath, table, visibleJson } from "./terminal/text.ts";

export async function sessions(options: ServerOptions & { json?: boolean }): Promise<void> {
  const client = connect(options);
  const all = await allPages((page) => client.sessions(page));
  const rows = all.map(({ id, status, updated_at, model, workspace, title }) => {
    return [
      inline(id),
      inline(status),
      ago(updated_at),
      brief(model ?? "-"),
      shortPath(workspace),
      brief(title ?? "", 60),
    ];
  });
  if (options.json) print(visibleJson(all, 2));
  else if (rows.length === 0) tell("There are no sessions.");
  else print(table([["ID", "STATUS", "ACTIVE", "MODEL", "WORKSPACE", "TITLE"], ...rows]));
}
