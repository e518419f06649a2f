import { agentProtocolRouter } from "@agentclientprotocol/sdk/experimental/v2";
import { sleep, waitAtMost } from "../../support/clock.ts";
import { stopSignal } from "../../support/signals.ts";
import { type BackendOptions, openBackend } from "./backend.ts";
import { stdio } from "./stdio.ts";
import { agentV1 } from "./v1/agent.ts";
import { agentV2 } from "./v2/agent.ts";

const CANCELS_MS = 2000;

/** Speaks the Agent Client Protocol on stdin and stdout, until stdin closes or a signal comes. */
export async function acp(options: BackendOptions): Promise<void> {
  const signalled = stopSignal();
  // One stray line from a library would break the protocol.
  console.log = console.info = console.debug = console.error;

  await using backend = await openBackend(options);
  const { closed } = agentProtocolRouter().withV1(agentV1(backend)).withV2(agentV2(backend)).connect(stdio());
  await Promise.race([closed, signalled]);
  // An editor may cancel and exit at once. If that cancel were lost, the next process would resume the turn.
  await sleep(0);
  await waitAtMost(CANCELS_MS, Promise.all(backend.cancels));
}
