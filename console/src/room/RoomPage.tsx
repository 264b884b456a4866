// The page of one room: its heading, its conversation and the details beside that.
import { CircleAlert, History, PanelRight, Type, WifiOff } from "lucide-preact";
import { useState } from "preact/hooks";
import { url } from "../api/client";
import { StatusBadge } from "../components/Badge";
import { EmptyState, ErrorMessage, Loading, TextWithCode, useTitle } from "../components/Page";
import { FormattedContext } from "../components/Text";
import { formatCost } from "../format";
import { actsFor, useUser } from "../hooks/useUser";
import { BranchForm } from "./BranchForm";
import { GuidanceForm, RoomButtons, UnsentGuidance } from "./controls";
import { Conversation } from "./conversation/Conversation";
import { Details } from "./details/Details";
import { FollowUps } from "./FollowUps";
import { NextStep } from "./NextStep";
import { ReplaySlider, useReplay } from "./Replay";
import { isOpen, ReplayTimeContext, RoomContext, useRoom, useSnapshot } from "./RoomContext";
import { useRoomData } from "./useRoomData";

interface Props {
  id: string;
  /** The sequence number of an event to scroll to and highlight. */
  focusSeq?: number;
}

export function RoomPage({ id, focusSeq }: Props) {
  const user = useUser();
  const [replayIndex, setReplayIndex] = useState<number>();
  const [detailsToggled, setDetailsToggled] = useState(false);
  const [isFormatted, setFormatted] = useState(false);
  const isReplaying = replayIndex !== undefined;
  const live = user !== null && !isReplaying;

  const latest = useRoomData(id);
  const { events, overview, streamed, error } = useReplay(id, latest, replayIndex);
  const room = useSnapshot(id, events, overview, live);
  useTitle(room?.content.goal || "Room");

  if (!room) {
    if (!error) return <Loading />;
    return (
      <EmptyState icon={CircleAlert} title="This room cannot be shown">
        <TextWithCode text={error.message} />
      </EmptyState>
    );
  }
  const maySteer = live && (user.role === "admin" || user.name === room.view.asker);
  const { charter } = room.content;
  const mayAsk = Boolean(charter && !charter.parent) && actsFor(user, room.view.asker);
  return (
    <RoomContext.Provider value={room}>
      <div class={`room ${detailsToggled ? "details-toggled" : ""}`}>
        <header>
          <RoomHeading />
          {maySteer && <RoomButtons />}
          <button
            type="button"
            aria-pressed={isFormatted}
            title="Render Markdown, which hides some characters"
            onClick={() => setFormatted(!isFormatted)}
          >
            <Type /> <span class="wide-only">Format</span>
          </button>
          <button
            type="button"
            aria-pressed={isReplaying}
            onClick={() => setReplayIndex(isReplaying ? undefined : latest.events.length - 1)}
          >
            <History /> <span class="wide-only">Replay</span>
          </button>
          <button
            type="button"
            class="icon"
            aria-label="Details"
            onClick={() => setDetailsToggled(!detailsToggled)}
          >
            <PanelRight />
          </button>
        </header>
        {error?.isTemporary ? (
          <p class="callout warn" role="status">
            <WifiOff /> Reconnecting. {error.message}
          </p>
        ) : (
          <ErrorMessage error={error} />
        )}
        <div class="columns">
          <FormattedContext.Provider value={isFormatted}>
            <ReplayTimeContext.Provider value={isReplaying ? room.time : undefined}>
              <Conversation
                streamed={live ? streamed : undefined}
                focusSeq={isReplaying ? undefined : focusSeq}
              />
            </ReplayTimeContext.Provider>
          </FormattedContext.Provider>
          <Details />
        </div>
        {isReplaying && (
          <ReplaySlider events={latest.events} index={replayIndex} onChange={setReplayIndex} />
        )}
        {isReplaying && mayAsk && <BranchForm at={latest.events[replayIndex]?.seq} />}
        {live && <NextStep />}
        {live && <FollowUps mayAsk={mayAsk} />}
        {maySteer && (isOpen(room.view) ? <GuidanceForm /> : <UnsentGuidance />)}
      </div>
    </RoomContext.Provider>
  );
}

function RoomHeading() {
  const { view, content } = useRoom();
  const isOnHub = useUser() !== null;
  const parent = content.charter?.parent;
  const facts = [
    content.charter?.team,
    `asked by ${view.asker}`,
    formatCost(Object.values(view.usage_by)),
  ];
  return (
    <div class="grow">
      <h1 class="clip" title={content.goal}>
        {content.goal || "Room"}
      </h1>
      <p class="row dim">
        <StatusBadge status={view.status} paused={view.paused} />
        <span class="clip">{facts.filter(Boolean).join(" · ")}</span>
        {isOnHub && parent && <a href={url`#/rooms/${parent.room}`}>Parent room</a>}
      </p>
    </div>
  );
}
