import assert from "node:assert/strict";
import { fakeModel } from "./fake-model.ts";
import { type ServerOptions, TestServer } from "./server.ts";
import { shared } from "./shared.ts";

type FakeModel = ReturnType<typeof fakeModel>;

/**
 * One server and one fake model for all the tests of a file. Each test gets the server running, and the model with no
 * replies queued and no requests recorded. A test may therefore stop or restart the server, but must not change its
 * config. A test fails if the model rejected a conversation as malformed.
 */
export function sharedServer(options = (model: FakeModel): ServerOptions => ({ config: model.config() })) {
  const sharedModel = shared(() => fakeModel());
  const sharedProcess = shared(async () => new TestServer(options(await sharedModel())));
  Deno.test.afterEach(async () => assert.deepEqual((await sharedModel()).rejected.splice(0), []));

  return async () => {
    const model = await sharedModel();
    const server = await sharedProcess();
    model.replies.length = 0;
    model.requests.length = 0;
    if (!server.running) await server.start();
    return { server, model };
  };
}
