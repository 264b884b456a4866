// The page of questions and approvals that wait for the user.
import { Inbox as InboxIcon } from "lucide-preact";
import { useRef } from "preact/hooks";
import { url } from "../api/client";
import type { Pending } from "../api/protocol";
import { Avatar } from "../components/Avatar";
import { Badge } from "../components/Badge";
import { EmptyState, Page, WhenLoaded } from "../components/Page";
import { QuestionForm } from "../components/QuestionForm";
import { Time } from "../components/values";
import type { Loaded } from "../hooks/usePolled";

const keyOf = ({ room, question }: Pending) => `${room.room} ${question.number}`;

export const Inbox = ({ inbox }: { inbox: Loaded<Pending[]> }) => (
  <Page title="Inbox" subtitle="Questions and approvals that wait for you.">
    <WhenLoaded loaded={inbox}>{(pending) => <Cards pending={pending} />}</WhenLoaded>
  </Page>
);

/** A card keeps its place until the user leaves the page, so that none slides under the pointer. */
function Cards({ pending }: { pending: Pending[] }) {
  const shown = useRef(new Map<string, Pending>()).current;
  for (const each of pending) shown.set(keyOf(each), each);
  const waiting = new Set(pending.map(keyOf));
  return (
    <>
      {[...shown].map(([key, each]) => (
        <Card key={key} pending={each} isSettled={!waiting.has(key)} />
      ))}
      {!waiting.size && (
        <EmptyState icon={InboxIcon} title="Nothing waits for you">
          <p>When an agent asks you something, or needs your approval, it appears here.</p>
        </EmptyState>
      )}
    </>
  );
}

function Card({ pending, isSettled }: { pending: Pending; isSettled: boolean }) {
  const { room, question } = pending;
  const kind = question.approvers ? "approval" : "question";
  return (
    <article class={`card stack ${isSettled ? "dim" : ""}`}>
      <header class="row">
        <Avatar name={question.member} />
        <div class="grow">
          <a class="author clip" href={url`#/rooms/${room.room}`}>
            {room.goal || room.room}
          </a>
          <p class="dim clip">
            Asked by {room.asker} · {question.member} in {room.team} · <Time at={room.since} />
          </p>
        </div>
        {isSettled ? <Badge>no longer waiting</Badge> : <Badge tone="warn">{kind}</Badge>}
      </header>
      <QuestionForm
        room={room.room}
        asker={room.asker}
        question={question}
        open
        isSettled={isSettled}
      />
    </article>
  );
}
