/**
 * What a chat service must provide. No service's SDK is used: each call is one POST, which the outbox retries and
 * support/net/fetch.ts must make, and the SDKs do both themselves.
 */
import type { ChannelName } from "../../config/chat.ts";
import type { AddressField } from "../../store/chat.ts";
import type { ChatMessageRow } from "../../store/rows.ts";
import type { Pace } from "../target.ts";

/** What a message that waits for an answer has, besides the request's text. */
export interface Extras {
  buttons: { id: string; label: string }[];
  /** Whether it says where else to answer. */
  hasLink: boolean;
  /** Whether it may have to say who has voted. */
  takesVotes: boolean;
}

/** The most that a message says of votes or of the outcome. */
export const STATUS_SIZE = 250;
/** Room for the heading, the hint, the link and the status, so that a vote never changes what fits. */
export const OWN_WORDS_SIZE = 700;

/** What a service's messages can hold. */
export interface Format {
  name: ChannelName;
  addressField: AddressField;
  /** How much of a request's text fits one message beside `extras`, as `sizeOf` counts it. */
  roomBeside(extras: Extras): number;
  sizeOf(text: string): number;
  /** How many buttons fit, a link among them. */
  buttons: number;
  takesReplies: boolean;
  /** Whether it has fields to fill in. */
  takesForms?: boolean;
  /** Whether a person can open a request's files from it. Otherwise it takes no yes to a request that has any. */
  offersAttachments?: boolean;
}

/** `label` is Holdpoint's own wording. `text` may be anybody's, so a channel must show it as it is. */
export interface Part {
  label?: string;
  text: string;
}

/** A card, as much of it as fits a channel. */
export interface ChatMessage {
  heading: string;
  parts: Part[];
  /** Holdpoint's own words on how to answer. May be empty. */
  hint: string;
  buttons: { choice: string; label: string }[];
  /** The request on the web page, for when the buttons are not enough. */
  link: string | null;
  /** The same address, whether or not the buttons are enough. */
  cardUrl: string | null;
  state: "waiting" | "settled" | "withdrawn";
}

/** What somebody did in a chat. `eventId` is the same when the service delivers it again. */
export type Incoming =
  & { eventId: string; user: string }
  & ({ type: "press"; data: string } | { type: "text"; text: string; repliesTo: string | null });

/** What to tell them. */
export interface Notice {
  text: string;
  isRefusal: boolean;
}

/** Throws only if the database does. Until it returns, the service must not be told that the event has arrived. */
export type Receive = (incoming: Incoming) => Promise<Notice>;

/** A chat service. Its methods throw a ChannelError if the service refuses. */
export interface Channel {
  format: Format;
  /** Where routed requests go, besides to their approvers. */
  sharedAddress?: string;
  /** Whether a message cannot be edited. It is then sent once, and links to a page that follows its request. */
  sendsOnce?: boolean;
  pace?: Pace;
  /** Posts the message, or replaces it if the row has a `ref`. Gives the `ref`. `thread` is that of an earlier one. */
  show(row: ChatMessageRow, message: ChatMessage, signal: AbortSignal, thread?: string): Promise<string>;
  /**
   * Takes events for a while, and is then called again. `signal` ends it. Says whether it ended because events came.
   * It calls `onConnected` once the service has accepted it.
   */
  listen?(receive: Receive, signal: AbortSignal, onConnected: () => void): Promise<boolean>;
  /** Whether the service lets only one process listen. */
  hasOneListener?: boolean;
  /** Says what it found, or throws what is wrong and how to mend it. It sends nobody a message. */
  check(signal: AbortSignal): Promise<string>;
}

/** `isDown` means that a message to anybody else would fail too. */
export class ChannelError extends Error {
  constructor(message: string, readonly retry: { isFutile?: boolean; isDown?: boolean; afterSeconds?: number } = {}) {
    super(message);
  }
}

/** What a button carries, and gives back as a press's `data`. It fits Telegram's 64 bytes. */
export function buttonData({ id }: ChatMessageRow, choice: string): string {
  return `${id}:${choice}`;
}
