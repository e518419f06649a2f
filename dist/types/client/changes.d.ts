// Built from src/ by `deno task build`. Do not edit.
import type { ChangePage, Turn } from "../contract/mod.js";
import type { Client } from "./client.js";
/** All the changes of a session, or of one of its turns, as one page. */
export declare function allChanges(client: Client, sessionId: string, turn_id?: string): Promise<ChangePage>;
/** The latest turn that changed a file and has not been reverted; null if there is none. */
export declare function latestChangingTurn(client: Client, sessionId: string): Promise<Turn | null>;
