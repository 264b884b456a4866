import { Inbox as InboxIcon } from "lucide-preact";
import { url } from "../api/client";
import type { Pending } from "../api/protocol";
import { Avatar, Await, Badge, Empty, Page, Time } from "../components/Page";
import { Response } from "../components/QuestionForm";
import type { Loaded } from "../hooks/usePolled";

export const Inbox = ({ inbox }: { inbox: Loaded<Pending[]> }) => (
  <Page title="Inbox" lead="Questions and approvals that wait for you.">
    <Await loaded={inbox}>
      {(pending) =>
        pending.length ? (
          pending.map(({ room, question }) => (
            <article key={`${room.room} ${question.number}`} class="card stack">
              <header class="row">
                <Avatar name={question.member} />
                <div class="grow">
                  <a class="who clip" href={url`#/rooms/${room.room}`}>
                    {room.goal || room.room}
                  </a>
                  <p class="dim clip">
                    {question.member} in {room.team} · <Time at={room.since} />
                  </p>
                </div>
                <Badge tone="warn">{question.approvers ? "approval" : "question"}</Badge>
              </header>
              <Response room={room.room} asker={room.asker} question={question} open />
            </article>
          ))
        ) : (
          <Empty icon={InboxIcon} title="Nothing waits for you">
            <p>When an agent asks you something, or needs your approval, it appears here.</p>
          </Empty>
        )
      }
    </Await>
  </Page>
);
