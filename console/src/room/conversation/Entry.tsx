// Draws one item of a conversation, according to its type.
import { ArrowRight, DoorOpen } from "lucide-preact";
import { useContext, useRef } from "preact/hooks";
import { url } from "../../api/client";
import { Badge, StatusBadge } from "../../components/Badge";
import { FileList } from "../../components/FileList";
import { Code } from "../../components/Markdown";
import { ErrorMessage } from "../../components/Page";
import { QuestionForm } from "../../components/QuestionForm";
import { Text } from "../../components/Text";
import { useUser } from "../../hooks/useUser";
import { useReplay } from "../Replay";
import {
  isOpen,
  ReplayTimeContext,
  RoomContext,
  useRestoredResult,
  useRoom,
  useSnapshot,
} from "../RoomContext";
import type {
  ChildRoomItem,
  MessageItem,
  NoteItem,
  QuestionItem,
  TranscriptItem,
} from "../transcript";
import { useRoomData } from "../useRoomData";
import { Conversation } from "./Conversation";
import { DraftCard, DraftLabel } from "./DraftCard";
import { BranchPoint, EarlierTurns } from "./earlierRooms";
import { Collapsible, Speech } from "./layout";
import { Reasoning } from "./Reasoning";

export const Entry = ({ item, highlighted }: { item: TranscriptItem; highlighted: boolean }) => (
  <div class={`entry ${highlighted ? "highlighted" : ""}`} data-seq={item.seq}>
    <EntryBody item={item} />
  </div>
);

function EntryBody({ item }: { item: TranscriptItem }) {
  switch (item.type) {
    case "message":
      return <Message item={item} />;
    case "note":
      return <Note item={item} />;
    case "reasoning":
      return <Reasoning item={item} />;
    case "question":
      return <Question item={item} />;
    case "child":
      return <ChildRoomSection item={item} />;
    case "earlier":
      return <EarlierTurns item={item} />;
    case "original":
      return <BranchPoint item={item} />;
    case "draft":
      return (
        <Speech actor={item.actor} origin={item} label={<DraftLabel draft={item} />}>
          <DraftCard draft={item} />
        </Speech>
      );
  }
}

function Message({ item }: { item: MessageItem }) {
  const { id, nameOf, view } = useRoom();
  const inputs = item.inputs ?? [];
  const label = (
    <>
      {item.to && (
        <span class="dim row">
          <ArrowRight /> <bdi>{nameOf(item.to)}</bdi>
        </span>
      )}
      {item.label && <Badge tone="info">{item.label}</Badge>}
      {item.isUnread && (
        <Badge tone="warn">{isOpen(view) ? "not yet read" : "too late to be used"}</Badge>
      )}
    </>
  );
  return (
    <Speech actor={item.actor} origin={item} label={label}>
      <Text text={item.text} />
      {inputs.map(
        ({ name, text, hidden }) =>
          text !== null && (
            <Collapsible key={name} title={`${hidden ? "Hidden input" : "Input"}: ${name}`}>
              <Code text={text} />
            </Collapsible>
          ),
      )}
      <FileList room={id} files={inputs.flatMap((input) => input.artifact ?? [])} />
    </Speech>
  );
}

function Note({ item }: { item: NoteItem }) {
  const { nameOf } = useRoom();
  return (
    <p class={`note ${item.tone}`}>
      <b>
        {item.actor !== "hub" && <bdi>{nameOf(item.actor)} </bdi>}
        {item.text}
      </b>{" "}
      {item.detail}
    </p>
  );
}

function Question({ item }: { item: QuestionItem }) {
  const { id, view, live } = useRoom();
  const number = item.questioned.question;
  const isWaiting = view.questions.includes(number);
  const mayAnswer = live && isWaiting && !view.paused;
  // Once shown, its form stays, with what was typed and any error.
  const wasOpen = useRef(false);
  wasOpen.current ||= mayAnswer;
  const restored = useRestoredResult(isWaiting)?.questions.find((each) => each.number === number);
  const question = {
    ...item.questioned,
    ...restored,
    number,
    member: item.actor,
    approved_by: item.approvedBy,
  };
  const label = (
    <Badge tone={isWaiting ? "warn" : "plain"}>
      {question.approvers ? "needs approval" : "question"}
    </Badge>
  );
  return (
    <Speech actor={item.actor} origin={item} label={label}>
      <div class={`card ${isWaiting ? "needs-attention" : ""}`}>
        <QuestionForm
          room={id}
          asker={view.asker}
          question={question}
          open={live && wasOpen.current}
          isSettled={!mayAnswer}
        />
      </div>
    </Speech>
  );
}

function ChildRoomSection({ item }: { item: ChildRoomItem }) {
  const title = (
    <>
      <DoorOpen /> {useRoom().nameOf(item.actor)} opened a child room
    </>
  );
  return (
    <Collapsible title={title}>
      <ChildRoom id={item.room} />
    </Collapsible>
  );
}

function ChildRoom({ id }: { id: string }) {
  const { live } = useRoom();
  const isOnHub = useUser() !== null;
  const until = useContext(ReplayTimeContext);
  const latest = useRoomData(id);
  // A child is entered in its parent's log before it opens, so at least its opening is shown.
  const index =
    until === undefined
      ? undefined
      : Math.max(
          latest.events.findLastIndex((event) => event.time < until),
          0,
        );
  const { events, overview, streamed, error } = useReplay(id, latest, index);
  const room = useSnapshot(id, events, overview, live);
  if (!room) return <ErrorMessage error={error} />;
  return (
    <RoomContext.Provider value={room}>
      <div class="card child">
        <header class="row">
          <b class="grow clip">{room.content.charter?.team}</b>
          <StatusBadge status={room.view.status} paused={room.view.paused} />
          {isOnHub && <a href={url`#/rooms/${id}`}>Open by itself</a>}
        </header>
        <Conversation streamed={live ? streamed : undefined} />
      </div>
    </RoomContext.Provider>
  );
}
