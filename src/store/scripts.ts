/** A long script is stored in parts, so that no commit holds all of it and a step reads only the part that it plays. */
import { LIMITS, type Script, type ScriptEntry } from "../contract/mod.ts";
import { isLong } from "../support/long-json.ts";
import { paced } from "../support/pace.ts";
import { asLargeValue, type LargeValue, loadIfLarge, saveLargeValue } from "./large-values.ts";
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

export interface SplitScript {
  /** What the session's setup holds. */
  stored: SetupRow["script"];
  /** What that refers to, for `saveScriptParts`. */
  parts: LargeValue[];
}

export async function splitScript(script: Script | null): Promise<SplitScript> {
  if (!script || !isLong(script)) return { stored: script, parts: [] };
  const stored: ScriptParts = { parts: [] };
  const parts: LargeValue[] = [];
  await paced(partsOf(script), (entries) => {
    const large = asLargeValue({ entries });
    if (large) parts.push(large);
    stored.parts.push({ length: entries.length, content: large?.ref ?? { entries } });
  });
  return { stored, parts };
}

/** Call once the session exists, so that the parts go when it does, and before anyone is told its id. Safe to repeat. */
export function saveScriptParts(store: Store, sessionId: string, { parts }: SplitScript): Promise<void> {
  return paced(parts, (part) => store.change(sessionId, ({ db }) => saveLargeValue(db, sessionId, part)));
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
