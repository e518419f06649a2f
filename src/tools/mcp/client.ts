import {
  Client,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type JSONRPCResponse,
  PROTOCOL_VERSION_META_KEY,
  type RequestOptions,
  type Tool,
} from "@modelcontextprotocol/client";
import { type Arguments, VERSION } from "../../contract/mod.ts";

/** A result as the server sent it. Nothing in it has been checked. */
export type RawResult = Record<string, unknown>;

/** A tool as the server lists it. Only its name and its input schema have been checked. */
export type ToolDefinition = Tool;

/** `inputResponses` and `requestState` go with a call that the server asked to have made again. */
export interface CallParams {
  arguments: Arguments;
  inputResponses?: Record<string, unknown>;
  requestState?: string;
}

const NEWEST_REVISION = "2026-07-28";
const INFO = { name: "holdpoint", version: VERSION };
const CAPABILITIES = { elicitation: { form: {} } };

/** The `_meta` by which a request says that it is of the newest revision. */
export const ENVELOPE = {
  [PROTOCOL_VERSION_META_KEY]: NEWEST_REVISION,
  [CLIENT_INFO_META_KEY]: INFO,
  [CLIENT_CAPABILITIES_META_KEY]: CAPABILITIES,
};

/** How a client opens: with `initialize`, with `server/discover` and else `initialize`, or with `server/discover` only. */
export type Opening = "legacy" | "auto" | "modern";

/** What the SDK takes for a valid result of both `tools/list` and `tools/call`, in every revision. */
const EMPTY_RESULT = { resultType: "complete", ttlMs: 0, cacheScope: "private", tools: [], content: [] };

/**
 * The SDK's client, less its checks of results. It would refuse a whole list for one odd tool, and report a call that
 * took effect as failed for one odd field of its result.
 */
export class LenientClient extends Client {
  constructor(opening: Opening) {
    const mode = opening === "modern" ? { pin: NEWEST_REVISION } : opening;
    super(INFO, { versionNegotiation: { mode }, capabilities: CAPABILITIES });
  }

  async rawList(cursor: string | undefined, options: RequestOptions): Promise<RawResult> {
    const params = cursor === undefined ? {} : { cursor };
    return (await this.request({ method: "tools/list", params }, options) as RawResult).raw as RawResult;
  }

  /** The SDK needs the input schema for arguments that also go in headers. It is not told of the output schema. */
  async rawCall(
    { name, inputSchema }: ToolDefinition,
    params: CallParams,
    options: RequestOptions,
  ): Promise<RawResult> {
    const result = await this.callTool({ name, ...params }, {
      ...options,
      toolDefinition: { name, inputSchema },
      allowInputRequired: true,
    });
    return ((result as RawResult).raw ?? result) as RawResult;
  }

  protected override _onresponse(response: JSONRPCResponse): void {
    const connected = this.getProtocolEra() !== undefined;
    // The SDK checks little of a request for input, and hands it on.
    if (connected && "result" in response && (response.result as RawResult).resultType !== "input_required") {
      response = { ...response, result: { ...EMPTY_RESULT, raw: response.result } };
    }
    super._onresponse(response);
  }
}
