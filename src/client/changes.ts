import type { ChangedFile, ChangePage, Turn } from "../contract/mod.ts";
import type { Client } from "./client.ts";
import { allPages } from "./patterns.ts";

/** All the changes of a session, or of one of its turns, as one page. */
export async function allChanges(client: Client, sessionId: string, turn_id?: string): Promise<ChangePage> {
  let last!: ChangePage;
  const items: ChangedFile[] = await allPages(async (page) =>
    last = await client.changes(sessionId, { ...page, turn_id })
  );
  return { ...last, items };
}

/** The latest turn that changed a file and has not been reverted; null if there is none. */
export async function latestChangingTurn(client: Client, sessionId: string): Promise<Turn | null> {
  let cursor: string | undefined;
  do {
    const page = await client.turns(sessionId, { order: "desc", cursor });
    for (const turn of page.items.filter(({ reverted_at }) => !reverted_at)) {
      if ((await client.changes(sessionId, { turn_id: turn.id, limit: 1 })).items.length > 0) return turn;
    }
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return null;
}
