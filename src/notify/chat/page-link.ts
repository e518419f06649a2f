/** The link that opens one message's request for its person. Only a hash of its key is stored. */
import { addLinkHash, findChatMessage } from "../../store/chat.ts";
import type { ChatMessageRow } from "../../store/rows.ts";
import type { Store } from "../../store/store.ts";
import { newSecret, sha256 } from "../../support/ids.ts";

/** Each try to send makes a key. Earlier ones stay good, since a mail may have arrived though its try failed. */
export async function newPageLink(store: Store, { id, channel }: ChatMessageRow, publicUrl: string): Promise<string> {
  const key = newSecret("key");
  await store.write((db) => addLinkHash(db, id, sha256(key)));
  // In the query, which the server's log leaves out.
  return `${publicUrl}/${channel}/${id}?key=${key}`;
}

export async function messageOfLink(store: Store, id: string, key: string): Promise<ChatMessageRow | undefined> {
  const row = await store.read((db) => findChatMessage(db, "email", "id", id));
  return row?.secret.split(" ").includes(sha256(key)) ? row : undefined;
}
