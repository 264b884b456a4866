// Shows a room's question, with a form to reply or approve. The room page and the inbox use it.

import { post, url } from "../api/client";
import type { Question } from "../api/protocol";
import { formatApprovers } from "../format";
import { submitOnEnter, useAction } from "../hooks/useAction";
import { actsFor, useUser } from "../hooks/useUser";
import { KeptTextarea } from "./KeptTextarea";
import { ErrorMessage } from "./Page";
import { SteadyButton } from "./SteadyButton";
import { Text, Verbatim } from "./Text";

interface Props {
  room: string;
  asker: string;
  question: Question;
  /** Whether the question can be answered here and now. */
  open: boolean;
  /** Whether it has stopped waiting. Its form then stays, with any error and what was typed. */
  isSettled?: boolean;
}

interface FormProps {
  room: string;
  number: number;
  isSettled: boolean;
}

export function QuestionForm({ room, asker, question, open, isSettled = false }: Props) {
  const user = useUser();
  const { approvers } = question;
  const mayApprove =
    user &&
    approvers?.roles.some((role) => (role === "asker" ? user.name === asker : user.role === role));
  return (
    <div class="stack">
      {/* An approver must see every character, and Markdown hides some. */}
      {approvers ? <Verbatim text={question.text} /> : <Text text={question.text} />}
      {approvers && (
        <p class="dim">
          It needs {formatApprovers(approvers)}.
          {question.approved_by.length > 0 && ` Approved by ${question.approved_by.join(", ")}.`}
        </p>
      )}
      {open && mayApprove && !question.approved_by.includes(user.name) && (
        <ApprovalForm room={room} number={question.number} isSettled={isSettled} />
      )}
      {open && !approvers && actsFor(user, asker) && (
        <ReplyForm room={room} number={question.number} isSettled={isSettled} />
      )}
    </div>
  );
}

function ApprovalForm({ room, number, isSettled }: FormProps) {
  const { busy, error, run } = useAction();
  const decide = (approves: boolean) => (event: Event) => {
    const { form } = event.currentTarget as HTMLButtonElement;
    const text = new FormData(form ?? undefined).get("text");
    run(() => post(url`/rooms/${room}/approve`, { question: number, approves, text }));
  };
  return (
    <form class="row wrap" onSubmit={(event) => event.preventDefault()}>
      <input name="text" class="grow" aria-label="Reason" placeholder="A reason, if you like" />
      <SteadyButton class="primary" disabled={busy || isSettled} onClick={decide(true)}>
        Approve
      </SteadyButton>
      <SteadyButton class="danger" disabled={busy || isSettled} onClick={decide(false)}>
        Refuse
      </SteadyButton>
      <ErrorMessage error={error} />
    </form>
  );
}

function ReplyForm({ room, number, isSettled }: FormProps) {
  const { busy, error, onSubmit } = useAction();
  return (
    <form
      class="row wrap"
      onSubmit={onSubmit(async (fields, form) => {
        await post(url`/rooms/${room}/reply`, { question: number, text: fields.get("text") });
        form.reset();
      })}
    >
      <KeptTextarea
        keptAs={`reply ${room} ${number}`}
        name="text"
        class="grow"
        rows={1}
        required
        aria-label="Your reply"
        placeholder="Your reply"
        onKeyDown={submitOnEnter}
      />
      <button type="submit" class="primary" disabled={busy || isSettled}>
        Reply
      </button>
      <ErrorMessage error={error} />
    </form>
  );
}
