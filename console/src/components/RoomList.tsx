import { useState } from "preact/hooks";
import { url } from "../api/client";
import type { Summary } from "../api/protocol";
import { cost, costOf } from "../format";
import { usePolled } from "../hooks/usePolled";
import { Await, Time, TONES } from "./Page";

const MOST = 1000;

interface Props {
  filter: string;
  step: number;
  none: string;
  current?: string;
}

export function RoomList({ filter, step, none, current }: Props) {
  const [limit, setLimit] = useState(step);
  const page = usePolled<{ rooms: Summary[]; next: string | null }>(
    `/rooms?limit=${limit}&${filter}`,
    3,
  );
  return (
    <Await loaded={page}>
      {({ rooms, next }) => (
        <ul class="rooms">
          {rooms.map((room) => (
            <li key={room.room}>
              <a href={url`#/rooms/${room.room}`} aria-current={room.room === current}>
                <span class="row">
                  <bdi class="grow clip">
                    {room.parent && "↳ "}
                    {room.erased ? "An erased room" : room.goal || room.team}
                  </bdi>
                  <small class="dim">
                    <Time at={room.opened} />
                  </small>
                </span>
                <small class="row">
                  <span class={`status ${TONES[room.status]}`}>
                    {room.awaits === "resume" ? "paused" : room.status}
                  </span>
                  <span class="dim clip">
                    {room.team} · {cost(costOf(room.usage))}
                  </span>
                </small>
              </a>
            </li>
          ))}
          {!rooms.length && <li class="dim none">{none}</li>}
          {next && limit < MOST && (
            <li>
              <button
                type="button"
                class="quiet"
                onClick={() => setLimit(Math.min(limit * 2, MOST))}
              >
                Older rooms
              </button>
            </li>
          )}
        </ul>
      )}
    </Await>
  );
}
