import type { ChatConfig } from "../../config/chat.ts";
import { Problem } from "../../contract/mod.ts";
import type { Inbox } from "../../inbox/inbox.ts";
import { findChatMessage } from "../../store/chat.ts";
import { isSigned } from "./ntfy.ts";
import { ntfyFormat } from "./ntfy-format.ts";
import { answerMessage } from "./receive.ts";

/** Answers by the URL of an ntfy button, and says what became of the request. A repeat gets the same reply. */
export async function pressButton(
  inbox: Inbox,
  config: ChatConfig,
  { message, choice, signature }: Record<"message" | "choice" | "signature", string>,
): Promise<string> {
  const row = config.ntfy && await inbox.store.read((db) => findChatMessage(db, "ntfy", "id", message));
  if (!row || !isSigned(row, choice, signature)) throw new Problem(404, "not_found", "There is no such button.");
  const format = ntfyFormat(config.public_url);
  return await answerMessage(inbox, format, row, { user: row.address }, { choice });
}
