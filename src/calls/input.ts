/**
 * A call that needs a person's input in mid-run is parked until there is an answer. It then goes through its last
 * checks again, and its tool goes on from the state that it left.
 */
import type { Change } from "../store/change.ts";
import type { FormAnswer, StoredRequest } from "../store/rows.ts";

export async function parkForInput(change: Change, id: string, state: unknown): Promise<void> {
  const { run, binding } = await change.call(id);
  // Its yes has been used, so the wait for the answer does not count against that.
  change.updateCall(id, {
    run: { ...run!, parked: "asking", input: { state } },
    binding: { ...binding, yes: undefined },
  });
}

export async function giveInput(change: Change, id: string, answer: FormAnswer): Promise<void> {
  const run = (await change.call(id)).run!;
  const input = { state: run.input!.state, answer };
  change.updateCall(id, { request_id: null, run: { ...run, parked: "answered", input } });
}

/** What the tool is told of a form that was not filled in. */
export function unfilled({ status }: Pick<StoredRequest, "status">): FormAnswer {
  return { action: status === "resolved" ? "decline" : "cancel" };
}
