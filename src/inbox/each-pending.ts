import { InboxQuery, type Page, Problem } from "../contract/mod.ts";
import { letOthersRun } from "../support/pace.ts";

const BATCH = 50;

function unlessDeleted(error: unknown): void {
  if (!(error instanceof Problem && error.status === 404)) throw error;
}

/**
 * Visits the pending requests that `read` lists, a batch at a time, for as long as `goesOn`. One that is deleted
 * meanwhile is passed over. False if it stopped before the end.
 */
export async function eachPending<Request>(
  read: (query: InboxQuery) => Promise<Page<Request>>,
  visit: (request: Request) => Promise<unknown>,
  goesOn: () => boolean,
): Promise<boolean> {
  let cursor: string | undefined;
  while (goesOn()) {
    const { items, next_cursor } = await read({ ...InboxQuery.parse({}), limit: BATCH, cursor });
    await Promise.all(items.map((request) => visit(request).catch(unlessDeleted)));
    if (next_cursor === null) return true;
    cursor = next_cursor;
    await letOthersRun();
  }
  return false;
}
