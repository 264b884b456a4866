// Lists rooms, newest first, and keeps the list up to date.
import { GitBranch } from "lucide-preact";
import { useState } from "preact/hooks";
import { url } from "../api/client";
import type { Summary } from "../api/protocol";
import { formatCost } from "../format";
import { usePolled } from "../hooks/usePolled";
import { STATUS_TONES } from "./Badge";
import { WhenLoaded } from "./Page";
import { Time } from "./values";

const MAX_ROOMS = 1000;

interface Props {
  /** Query parameters for `GET /rooms`. */
  filter: string;
  initialLimit: number;
  emptyText: string;
  currentRoom?: string;
}

export function RoomList({ filter, initialLimit, emptyText, currentRoom }: Props) {
  const [limit, setLimit] = useState(initialLimit);
  const page = usePolled<{ rooms: Summary[]; next: string | null }>(
    `/rooms?limit=${limit}&${filter}`,
    3,
  );
  return (
    <WhenLoaded loaded={page}>
      {({ rooms, next }) => (
        <ul class="rooms">
          {rooms.map((room) => (
            <li key={room.room}>
              <a href={url`#/rooms/${room.room}`} aria-current={room.room === currentRoom}>
                <span class="row">
                  <bdi class="grow clip">
                    {room.parent && "↳ "}
                    {room.branch_of && <GitBranch aria-label="Branch" />}
                    {room.erased ? "An erased room" : room.goal || room.team}
                  </bdi>
                  <small class="dim">
                    <Time at={room.opened} />
                  </small>
                </span>
                <small class="row">
                  <span class={`status ${STATUS_TONES[room.status]}`}>
                    {room.awaits === "resume" ? "paused" : room.status}
                  </span>
                  <span class="dim clip">
                    {room.team} · {formatCost([room.usage])}
                  </span>
                </small>
              </a>
            </li>
          ))}
          {!rooms.length && <li class="dim none">{emptyText}</li>}
          {next && limit < MAX_ROOMS && (
            <li>
              <button
                type="button"
                class="quiet"
                onClick={() => setLimit(Math.min(limit * 2, MAX_ROOMS))}
              >
                Older rooms
              </button>
            </li>
          )}
        </ul>
      )}
    </WhenLoaded>
  );
}
