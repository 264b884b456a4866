// A question, and the way to answer it: in its room, and in the inbox.
import { post, url } from "../api/client";
import type { Question } from "../api/protocol";
import { approvers } from "../format";
import { useAction, useMe } from "../hooks/usePolled";
import { Markdown } from "./Markdown";
import { Copyable, Problem } from "./Page";

interface Props {
  room: string;
  asker: string;
  question: Question;
  open: boolean;
}

export function Response({ room, asker, question, open }: Props) {
  const me = useMe();
  const wanted = question.approvers;
  const mayApprove =
    me && wanted?.roles.some((role) => (role === "asker" ? me.name === asker : me.role === role));
  return (
    <div class="stack">
      {/* Whoever approves must see every character, and Markdown hides some. */}
      {wanted ? <p class="verbatim">{question.text}</p> : <Markdown text={question.text} />}
      {wanted && (
        <p class="dim">
          It takes {approvers(wanted)}.
          {question.approved_by.length > 0 && ` Approved by ${question.approved_by.join(", ")}.`}
        </p>
      )}
      {open && mayApprove && !question.approved_by.includes(me.name) && (
        <Approval room={room} number={question.number} />
      )}
      {open && !wanted && me?.name === asker && <Reply room={room} number={question.number} />}
      {open && !wanted && asker === "local" && (
        <>
          <p class="dim">This room's agents run in a terminal, so reply there:</p>
          <Copyable text={`moothall reply ${room} "…"`} />
        </>
      )}
    </div>
  );
}

function Approval({ room, number }: { room: string; number: number }) {
  const { busy, error, run } = useAction();
  const decide = (approves: boolean) => (event: Event) => {
    const text = new FormData((event.currentTarget as HTMLButtonElement).form ?? undefined).get(
      "text",
    );
    run(() => post(url`/rooms/${room}/approve`, { question: number, approves, text }));
  };
  return (
    <form class="row wrap" onSubmit={(event) => event.preventDefault()}>
      <input name="text" class="grow" aria-label="Reason" placeholder="A reason, if you like" />
      <button type="button" class="primary" disabled={busy} onClick={decide(true)}>
        Approve
      </button>
      <button type="button" class="danger" disabled={busy} onClick={decide(false)}>
        Refuse
      </button>
      <Problem error={error} />
    </form>
  );
}

function Reply({ room, number }: { room: string; number: number }) {
  const { busy, error, onSubmit } = useAction();
  return (
    <form
      class="row wrap"
      onSubmit={onSubmit((fields) =>
        post(url`/rooms/${room}/reply`, { question: number, text: fields.get("text") }),
      )}
    >
      <textarea
        name="text"
        class="grow"
        rows={1}
        required
        aria-label="Your reply"
        placeholder="Your reply"
        onKeyDown={sendOnEnter}
      />
      <button type="submit" class="primary" disabled={busy}>
        Reply
      </button>
      <Problem error={error} />
    </form>
  );
}

export function sendOnEnter(event: KeyboardEvent) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
}
