import { Buffer } from "node:buffer";

const goJson = (value: unknown) =>
  JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** The size of the Firebase message that ntfy makes of a notification. It cuts the text of one over 4,000 bytes. */
export function pushBytes({ id, time, event, topic, sequence_id, priority, title, message, actions, click }) {
  const unused = { tags: "", icon: "", content_type: "", encoding: "" };
  const fields = {
    id,
    time: String(time),
    event,
    topic,
    sequence_id,
    priority: String(priority),
    title,
    message,
    click,
  };
  const data = { ...fields, ...unused, actions: goJson(actions) };
  const body = Buffer.byteLength(message) < 100 ? message : `${Buffer.from(message).subarray(0, 97)}...`;
  const aps = { "alert": { title, body }, "mutable-content": 1 };
  return Buffer.byteLength(goJson({ topic, data, android: { priority: "high" }, apns: { payload: { ...data, aps } } }));
}
