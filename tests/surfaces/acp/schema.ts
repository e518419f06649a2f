// deno-lint-ignore-file no-explicit-any
import { Ajv2020 } from "ajv/dist/2020.js";
import v1 from "@agentclientprotocol/sdk/schema/v1/schema.json" with { type: "json" };
import v2 from "@agentclientprotocol/sdk/schema/v2/schema.json" with { type: "json" };

const SCHEMAS: Record<number, any> = { 1: v1, 2: v2 };
const ajv = new Ajv2020({ strict: false, validateFormats: false, code: { optimize: false }, inlineRefs: false });
for (const version of [1, 2]) ajv.addSchema({ $defs: SCHEMAS[version].$defs }, `v${version}`);

/**
 * Why a message from the agent does not fit the SDK's schema, or null. The schema's top level lets anything pass as an
 * extension, so each message is held to the definition for its own method. `asked` is the method that a reply is to.
 */
export function schemaFault(version: number, message: any, asked?: string) {
  if (message.jsonrpc !== "2.0") return "it is not JSON-RPC 2.0";
  const suffix = !message.method ? "Response" : "id" in message ? "Request" : "Notification";
  const { $defs } = SCHEMAS[version];
  const name = message.error
    ? "Error"
    : Object.keys($defs).find((it) => it.endsWith(suffix) && $defs[it]["x-method"] === (message.method ?? asked));
  if (!name) return "the schema has no such message";
  const validate = ajv.getSchema(`v${version}#/$defs/${name}`)!;
  return validate(message.error ?? message.result ?? message.params) ? null : ajv.errorsText(validate.errors);
}
