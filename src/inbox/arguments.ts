import { Buffer } from "node:buffer";
import { type Arguments, invalid, LIMITS } from "../contract/mod.ts";
import { jsonShape } from "../support/text.ts";

/** Throws a 422 if the arguments of an edit, or of an outside request, are larger than a model's could be. */
export function checkArgumentsSize(given: Arguments): void {
  const json = JSON.stringify(given);
  if (Buffer.byteLength(json) > LIMITS.textBytes) {
    throw invalid("arguments", `is over the limit of ${LIMITS.textBytes} bytes, as JSON`);
  }
  if (jsonShape(json).values > LIMITS.argumentValues) {
    throw invalid("arguments", `has more than the limit of ${LIMITS.argumentValues} JSON values`);
  }
}
