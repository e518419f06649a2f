import { isDeepStrictEqual } from "node:util";
import type { Arguments, InboxRequest } from "../../../contract/mod.ts";
import { messageOf } from "../../../support/log.ts";
import { isLongNumber, longNumbersIn, parseWithLongNumbers } from "../../../support/long-numbers.ts";
import { isObject, serverTakes } from "../../hooks/input.ts";
import { usage } from "../failure.ts";

const EXAMPLE = `as in: --arguments '{"amount": 20}'`;

export function parseArguments(json: string): Arguments {
  let value: unknown;
  try {
    value = parseWithLongNumbers(json, serverTakes);
  } catch (error) {
    throw usage(`--arguments is not JSON (${messageOf(error)}). Give an object, ${EXAMPLE}`);
  }
  if (!isObject(value) || isLongNumber(value)) throw usage(`--arguments must be a JSON object, ${EXAMPLE}`);
  for (const [path, { rawJSON }] of longNumbersIn(value)) {
    throw usage(`--arguments: ${path.join(".")} would lose digits as a number. Write it as text: "${rawJSON}"`);
  }
  return value;
}

/** The arguments that a person allowed, if they are not those that were asked about. */
export function editOf({ answer, arguments: asked }: InboxRequest): Arguments | undefined {
  return answer?.arguments && !isDeepStrictEqual(answer.arguments, asked) ? answer.arguments : undefined;
}
