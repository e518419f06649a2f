/**
 * Reply fields that may be null although a release said that they never are, each with the reason why no program
 * written against that release is harmed. A field belongs here only if it is null for a new kind of resource alone.
 * The names are those of the stored description.
 */
export const MAY_BECOME_NULL: Record<string, string> = {
  "InboxRequest.turn_id": "A request filed from outside belongs to no turn. One that a turn opens names it.",
  "InboxRequest.tool_call_id": "A request filed from outside holds up no call. One that a call opens names it.",
  "Event.turn_id": "The events of a request filed from outside belong to no turn. A turn's events name it.",
};
