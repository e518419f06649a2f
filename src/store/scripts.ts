/** A long script is stored in parts, so that no commit holds all of it and a step reads only the part that it plays. */
import { LIMITS, type Script, type ScriptEntry } from "../contract/mod.ts";
import { isLong } from "../support/long-json.ts";
import { paced } from "../support/pace.ts";
import { asLargeValue, loadIfLarge, saveLargeValue } from "./large-values.ts";
import type { ScriptParts, SetupRow } from "./rows.ts";
import type { Db } from "./schema.ts";
import type { Store } from "./store.ts";

/** A part of this size is read without waiting among the large reads. */
const PART_CHARS = LIMITS.streamPageBytes / 2;

function* partsOf(script: Script): Generator<ScriptEntry[]> {
  for (let start = 0, end = 0; start < script.length; start = end) {
    for (let chars = 0; end < script.length && chars < PART_CHARS; end++) chars += JSON.stringify(script[end]).length;
    yield script.slice(start, end);
  }
}

/**
 * Stores what is large of `script`, ahead of the commit that makes its session, and gives it as the setup will hold it.
 * If that commit fails, the caller must delete the parts.
 */
export async function storeScript(store: Store, sessionId: string, script: Script | null): Promise<SetupRow["script"]> {
  if (!script || !isLong(script)) return script;
  const parts: ScriptParts["parts"] = [];
  await paced(partsOf(script), async (entries) => {
    const large = asLargeValue({ entries });
    if (large) await store.write((db) => saveLargeValue(db, sessionId, large), { topics: () => [] });
    parts.push({ length: entries.length, content: large?.ref ?? { entries } });
  });
  return { parts };
}

/** A session's script. Of a long one only the part that has `position` is read, and the rest are holes. */
export async function readScript(db: Db, sessionId: string, position: number): Promise<Script | null> {
  const setup = await db.selectFrom("setups").select("script").where("session_id", "=", sessionId).executeTakeFirst();
  const stored = setup?.script ?? null;
  if (!stored || Array.isArray(stored)) return stored;
  let script: Script = [];
  for (const { length, content } of stored.parts) {
    const isWanted = position >= script.length && position < script.length + length;
    script = script.concat(isWanted ? (await loadIfLarge(db, sessionId, content)).entries : Array(length));
  }
  return script;
}
