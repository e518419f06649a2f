import type { Inbox, Origin } from "../inbox/inbox.ts";
import type { TimerHandler } from "../store/timer-loop.ts";
import type { Context } from "./context.ts";
import { examineRequest, gatewayOrigin, onCallerLeft } from "./origin.ts";
import { Runner } from "./runner.ts";

/** The gateway, less MCP itself: protocol.ts speaks that, and is loaded with the first client. */
export class Gateway {
  readonly runner: Runner;
  readonly origin: Origin;
  readonly examine: Inbox["examine"] = (asked, edit) => examineRequest(this.context, asked, edit);
  readonly onCallerLeft: TimerHandler = (change) => onCallerLeft(this.runner, change);

  constructor(readonly context: Context) {
    this.runner = new Runner(context);
    this.origin = gatewayOrigin(context, this.runner);
  }
}
