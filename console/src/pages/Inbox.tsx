// The page of questions, approvals and spot checks that wait for the user.
import { Inbox as InboxIcon } from "lucide-preact";
import { useRef } from "preact/hooks";
import { url } from "../api/client";
import type { Pending, SpotCheck } from "../api/protocol";
import { Avatar } from "../components/Avatar";
import { Badge } from "../components/Badge";
import { EmptyState, Page, WhenLoaded } from "../components/Page";
import { QuestionForm } from "../components/QuestionForm";
import { Time } from "../components/values";
import type { Loaded } from "../hooks/usePolled";
import { SpotCheckCard } from "./SpotCheckCard";

interface Props {
  inbox: Loaded<Pending[]>;
  spotChecks: SpotCheck[];
}

export const Inbox = ({ inbox, spotChecks }: Props) => (
  <Page title="Inbox" subtitle="Questions, approvals and answers to label, which wait for you.">
    <WhenLoaded loaded={inbox}>
      {(pending) => <Cards items={[...pending, ...spotChecks]} />}
    </WhenLoaded>
  </Page>
);

type Item = Pending | SpotCheck;

const keyOf = (item: Item) =>
  "question" in item ? `${item.room.room} ${item.question.number}` : item.room;

/** A card keeps its place until the user leaves the page, so that none slides under the pointer. */
function Cards({ items }: { items: Item[] }) {
  const shown = useRef(new Map<string, Item>()).current;
  for (const each of items) shown.set(keyOf(each), each);
  const waiting = new Set(items.map(keyOf));
  return (
    <>
      {[...shown].map(([key, each]) =>
        "question" in each ? (
          <Card key={key} pending={each} isSettled={!waiting.has(key)} />
        ) : (
          <SpotCheckCard key={key} spotCheck={each} isSettled={!waiting.has(key)} />
        ),
      )}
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
