/** A model that asks for one refund, and then repeats what it was told of it. */
export function refundThenRepeat({ messages }) {
  const told = messages.findLast(({ role }) => role === "tool");
  const call = { id: "call_1", type: "function", function: { name: "refund", arguments: '{"order": "7"}' } };
  const choice = told
    ? { message: { role: "assistant", content: told.content }, finish_reason: "stop" }
    : { message: { role: "assistant", content: null, tool_calls: [call] }, finish_reason: "tool_calls" };
  return Response.json({ id: "chat", created: 0, model: "m", choices: [{ index: 0, ...choice }] });
}
