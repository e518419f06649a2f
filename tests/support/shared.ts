/**
 * Something slow to start, such as a server, for all the tests of one file. The first test that asks for it starts it,
 * and it stops after the file's last test. A test that reconfigures it must start one of its own instead, and so must
 * one that stops it, unless it comes from `sharedServer`, which starts it again.
 */
export function shared<T extends AsyncDisposable | Disposable>(start: () => T | Promise<T>): () => Promise<T> {
  const resources = new AsyncDisposableStack();
  let started: Promise<T> | undefined;
  Deno.test.afterAll(() => resources.disposeAsync());
  return () => started ??= Promise.try(start).then((resource) => resources.use(resource));
}
