// The page that shows two rooms side by side, such as two branches of one goal.
import { useState } from "preact/hooks";
import { url } from "../api/client";
import { StatusBadge } from "../components/Badge";
import { ErrorMessage, Loading, useTitle } from "../components/Page";
import { TextDiff } from "../components/TextDiff";
import { formatCost, pluralise } from "../format";
import { Conversation } from "./conversation/Conversation";
import { RoomContext, type RoomSnapshot, useSnapshot } from "./RoomContext";
import { useRoomData } from "./useRoomData";

export function Comparison({ rooms: [first, second] }: { rooms: [string, string] }) {
  const left = useSide(first);
  const right = useSide(second);
  const [showsDiff, setShowsDiff] = useState(false);
  const from = answerOf(left.room);
  const to = answerOf(right.room);
  const haveAnswers = from !== undefined && to !== undefined;
  useTitle("Two rooms");
  return (
    <div class="room">
      <header>
        <h1 class="grow clip">{left.room?.content.goal ?? "Two rooms"}</h1>
        {haveAnswers && (
          <button
            type="button"
            class="wide"
            aria-pressed={showsDiff}
            onClick={() => setShowsDiff(!showsDiff)}
          >
            How the answers differ
          </button>
        )}
      </header>
      <div class="columns side-by-side">
        <Side {...left} />
        <Side {...right} />
      </div>
      {showsDiff && haveAnswers && (
        <footer>
          {from === to ? (
            <p class="dim">Their texts are the same.</p>
          ) : (
            <TextDiff from={from} to={to} />
          )}
        </footer>
      )}
    </div>
  );
}

function useSide(id: string) {
  const { events, overview, streamed, error } = useRoomData(id);
  return { room: useSnapshot(id, events, overview, true), streamed, error };
}

const draftsOf = (room?: RoomSnapshot) =>
  room?.transcript.items.filter((item) => item.type === "draft") ?? [];

const answerOf = (room?: RoomSnapshot) =>
  draftsOf(room).find((draft) => draft.delivery)?.drafted.content.text;

function Side({ room, streamed, error }: ReturnType<typeof useSide>) {
  if (!room) return <section>{error ? <ErrorMessage error={error} /> : <Loading />}</section>;
  const { id, view, content } = room;
  const rejected = draftsOf(room).filter((draft) => draft.rejected).length;
  const name = `${content.original ? "Branch" : "Room"} ${id.slice(0, 8)}`;
  return (
    <RoomContext.Provider value={room}>
      <section aria-label={name}>
        <header class="row wrap">
          <a class="author" href={url`#/rooms/${id}`}>
            {name}
          </a>
          <StatusBadge status={view.status} paused={view.paused} />
          <span class="dim">
            {pluralise(rejected, "draft")} rejected · {formatCost(Object.values(view.usage_by))}
          </span>
        </header>
        <Conversation streamed={streamed} />
      </section>
    </RoomContext.Provider>
  );
}
