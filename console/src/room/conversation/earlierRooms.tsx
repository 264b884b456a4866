// Shows where a room comes from: the questions and answers before it, or the room that it left.
import { GitBranch } from "lucide-preact";
import { url } from "../../api/client";
import { useUser } from "../../hooks/useUser";
import { RoomContext, useRoom, useSnapshot } from "../RoomContext";
import type { EarlierRoomItem, TranscriptItem } from "../transcript";
import { useRoomData } from "../useRoomData";
import { Entry } from "./Entry";

export function EarlierTurns({ item }: { item: EarlierRoomItem }) {
  const isOnHub = useUser() !== null;
  return isOnHub ? <EarlierTurn id={item.room} /> : <Unread />;
}

const Unread = () => <p class="divider">This follows up on an earlier conversation</p>;

/** An earlier room's goal and answer, below those of the rooms that it follows in turn. */
function EarlierTurn({ id }: { id: string }) {
  const { events, overview } = useRoomData(id);
  const room = useSnapshot(id, events, overview, true);
  if (!room) return <Unread />;
  return (
    <RoomContext.Provider value={room}>
      <div class="earlier">
        {room.transcript.items.filter(isOfTheThread).map((item) => (
          <Entry key={item.seq} item={item} highlighted={false} />
        ))}
        <p class="divider">
          <a href={url`#/rooms/${id}`}>How that was worked out</a>
        </p>
      </div>
    </RoomContext.Provider>
  );
}

function isOfTheThread(item: TranscriptItem) {
  if (item.type === "draft") return Boolean(item.delivery);
  return item.type === "earlier" || (item.type === "message" && item.label === "goal");
}

export function BranchPoint({ item }: { item: EarlierRoomItem }) {
  const { nameOf } = useRoom();
  const isOnHub = useUser() !== null;
  return (
    <p class="divider">
      <GitBranch />
      <span>
        <bdi>{nameOf(item.actor)}</bdi> branched here from{" "}
        <a href={isOnHub ? url`#/rooms/${item.room}` : undefined}>room {item.room.slice(0, 8)}</a>
      </span>
    </p>
  );
}
