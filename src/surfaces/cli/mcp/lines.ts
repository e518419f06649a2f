/** The SDK would drop a bad line unanswered, and round a long number before the gateway could refuse it. */
import { deserializeMessage, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { isKeptNumber } from "../../../contract/cards/numbers.ts";
import { longNumbersIn, parseWithLongNumbers } from "../../../support/long-numbers.ts";
import { oneLine } from "../../../support/text.ts";

const { InvalidParams, InvalidRequest, ParseError } = ProtocolErrorCode;

function errorReply(id: unknown, code: number, message: string): object {
  return { jsonrpc: "2.0", id: typeof id === "string" || typeof id === "number" ? id : null, error: { code, message } };
}

function refusalOf(line: string): object | null {
  let message: { id?: unknown; params?: { arguments?: unknown } };
  try {
    message = Object(parseWithLongNumbers(line, isKeptNumber));
  } catch {
    return errorReply(null, ParseError, "The line is not valid JSON. Send one message on each line.");
  }
  try {
    deserializeMessage(line);
  } catch {
    return errorReply(message.id, InvalidRequest, "The line is not a JSON-RPC 2.0 message.");
  }
  for (const [path] of longNumbersIn(message.params?.arguments)) {
    const why = "has too many digits to be kept exactly. Send it as text: a string, in quotes";
    return errorReply(message.id, InvalidParams, `Invalid arguments: ${oneLine(path.join("."), 200)} ${why}`);
  }
  return null;
}

/** The lines of `input` that can be served, each with its newline. `reply` is given the error for any other. */
export async function* goodLines(input: AsyncIterable<string>, reply: (error: object) => void): AsyncGenerator<string> {
  let begun = "";
  for await (const text of input) {
    const lines = text.split("\n");
    lines[0] = begun + lines[0];
    begun = lines.pop()!;
    for (const line of lines.filter((it) => it.trim())) {
      const refusal = refusalOf(line);
      if (refusal) reply(refusal);
      else yield `${line}\n`;
    }
  }
}
