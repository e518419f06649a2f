/** Shows pushes and opens their cards. It caches nothing, since an old inbox would mislead. */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("push", (event) => {
  /** @type {{ request_id: string, title: string, body: string }} */
  const { request_id, title, body } = event.data?.json();
  // The tag makes a push that is delivered twice show once.
  event.waitUntil(worker.registration.showNotification(title, { body, tag: request_id, icon: "web/icons/app.png" }));
});

/** @param {string} requestId */
async function openCard(requestId) {
  const hash = `#/inbox/${requestId}`;
  const [page] = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  if (!page) return void await worker.clients.openWindow(worker.registration.scope + hash);
  page.postMessage({ hash });
  await page.focus();
}

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openCard(event.notification.tag));
});
