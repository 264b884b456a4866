// The page of questions and approvals that wait for the user.
import { Inbox as InboxIcon } from "lucide-preact";
import { url } from "../api/client";
import type { Pending } from "../api/protocol";
import { Avatar } from "../components/Avatar";
import { Badge } from "../components/Badge";
import { EmptyState, Page, WhenLoaded } from "../components/Page";
import { QuestionForm } from "../components/QuestionForm";
import { Time } from "../components/values";
import type { Loaded } from "../hooks/usePolled";

export const Inbox = ({ inbox }: { inbox: Loaded<Pending[]> }) => (
  <Page title="Inbox" subtitle="Questions and approvals that wait for you.">
    <WhenLoaded loaded={inbox}>
      {(pending) =>
        pending.length ? (
          pending.map(({ room, question }) => (
            <article key={`${room.room} ${question.number}`} class="card stack">
              <header class="row">
                <Avatar name={question.member} />
                <div class="grow">
                  <a class="author clip" href={url`#/rooms/${room.room}`}>
                    {room.goal || room.room}
                  </a>
                  <p class="dim clip">
                    {question.member} in {room.team} · <Time at={room.since} />
                  </p>
                </div>
                <Badge tone="warn">{question.approvers ? "approval" : "question"}</Badge>
              </header>
              <QuestionForm room={room.room} asker={room.asker} question={question} open />
            </article>
          ))
        ) : (
          <EmptyState icon={InboxIcon} title="Nothing waits for you">
            <p>When an agent asks you something, or needs your approval, it appears here.</p>
          </EmptyState>
        )
      }
    </WhenLoaded>
  </Page>
);
