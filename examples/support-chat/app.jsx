/** @jsxRuntime automatic */
/** @jsxImportSource react */
import { useChat } from "@ai-sdk/react";
import { allAnswered, HoldpointTransport } from "holdpoint/ai-sdk";
import { useEffect } from "react";
import { createRoot } from "react-dom/client";

const openChat = async () => await (await fetch("/chat", { method: "POST" })).json();
const { url, sessionId } = await openChat();
const transport = new HoldpointTransport({ url, sessionId, token: async () => (await openChat()).token });
const messages = await transport.history();

function Refund({ part: { state, input, approval, toolMetadata }, chat }) {
  const answer = (approved) => chat.addToolApprovalResponse({ id: approval.id, approved });
  const outcome = { "output-available": "paid", "output-denied": "declined", "output-error": "failed" }[state];
  return (
    <p>
      Refund of {input.amount} for {input.order}: {state === "approval-requested"
        ? (
          <>
            <button type="button" onClick={() => answer(true)}>Confirm</button>
            <button type="button" onClick={() => answer(false)}>Decline</button>
          </>
        )
        : outcome ?? (toolMetadata.waitingFor === "staff" ? "waiting for our team" : "under way")}
    </p>
  );
}

function Questions({ part: { toolCallId, toolMetadata: { request }, output }, chat }) {
  if (!request || output) return null;
  const answer = (form) =>
    chat.addToolOutput({ tool: "ask_user", toolCallId, output: { answers: Object.fromEntries(form) } });
  return (
    <form action={answer}>
      {request.detail.questions.map(({ id, question, options }) => (
        <label key={id}>
          {question} <input name={id} list={toolCallId + id} required />
          <datalist id={toolCallId + id}>{options.map(({ label }) => <option key={label} value={label} />)}</datalist>
        </label>
      ))}
      <button type="submit">Answer</button>
    </form>
  );
}

function Part({ part, chat }) {
  if (part.type === "tool-refund") return <Refund part={part} chat={chat} />;
  if (part.type === "tool-ask_user") return <Questions part={part} chat={chat} />;
  return part.type === "text" ? <p>{part.text}</p> : null;
}

function Support() {
  const chat = useChat({ transport, messages, resume: true, sendAutomaticallyWhen: allAnswered });
  useEffect(() => transport.watch(chat), [chat.status, chat.messages]);
  const isBusy = chat.status === "submitted" || chat.status === "streaming";
  return (
    <>
      <h1>Support</h1>
      {chat.messages.map(({ id, role, parts }) => (
        <article key={id} aria-label={role}>
          {parts.map((part, at) => <Part key={at} part={part} chat={chat} />)}
        </article>
      ))}
      {chat.error && <div role="alert">{chat.error.message}</div>}
      <form action={(form) => void chat.sendMessage({ text: form.get("text") })}>
        <input name="text" aria-label="Message" required />
        <button type="submit" disabled={isBusy}>Send</button>
        {isBusy && <button type="button" onClick={() => transport.cancel()}>Stop</button>}
      </form>
    </>
  );
}

createRoot(document.querySelector("main")).render(<Support />);
