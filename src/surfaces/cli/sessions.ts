import { allPages } from "../../client/mod.ts";
import type { SessionQuery } from "../../contract/mod.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { print, tell } from "./terminal/output.ts";
import { ago, brief, inline, shortPath, table, visibleJson } from "./terminal/text.ts";

interface Options extends ServerOptions, Pick<SessionQuery, "status" | "sort"> {
  json?: boolean;
  search?: string;
}

export async function sessions(options: Options): Promise<void> {
  const client = connect(options);
  const { status, sort, search: q } = options;
  const all = await allPages((page) => client.sessions({ ...page, status, sort, q }));
  const rows = all.map(({ id, status, updated_at, model, workspace, title, task }) => {
    return [
      inline(id),
      inline(status),
      ago(updated_at),
      brief(model ?? "-"),
      shortPath(workspace),
      brief(title || task || "", 60),
    ];
  });
  if (options.json) print(visibleJson(all, 2));
  else if (rows.length === 0) tell(status || q ? "No session matches." : "There are no sessions.");
  else print(table([["ID", "STATUS", "ACTIVE", "MODEL", "WORKSPACE", "TITLE"], ...rows]));
}
