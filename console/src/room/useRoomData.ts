// Collects a room's events, state and streamed text as they arrive.
import { useContext, useEffect, useState } from "preact/hooks";
import type { ApiError } from "../api/client";
import type { Event, RoomOverview } from "../api/protocol";
import { RoomSourceContext } from "../api/roomSource";

export interface RoomData {
  events: Event[];
  overview?: RoomOverview;
  /** The text that each member has streamed of a draft that is not in the log yet. */
  streamed: Map<string, string>;
  error?: ApiError;
}

/** A member can cause these events while it is still writing the same draft. */
const KINDS_DURING_WRITING = ["calling", "called", "stored", "leased"];

export function useRoomData(room: string): RoomData {
  const source = useContext(RoomSourceContext);
  const [data, setData] = useState<RoomData>({ events: [], streamed: new Map() });

  useEffect(() => {
    const controller = new AbortController();
    const events: Event[] = [];
    const streamed = new Map<string, string>();
    let overview: RoomOverview | undefined;
    let error: ApiError | undefined;
    let frame = 0;

    /** Publish what has arrived, at most once for each animation frame. */
    function scheduleRender() {
      frame ||= requestAnimationFrame(() => {
        frame = 0;
        setData((last) => ({
          events: last.events.at(-1) === events.at(-1) ? last.events : [...events],
          overview,
          streamed: new Map(streamed),
          error,
        }));
      });
    }

    source.follow(
      room,
      {
        onEvents(fresh) {
          for (const event of fresh) {
            if (event.kind === "erased") events.length = 0;
            events.push(event);
            dropFinishedText(streamed, event);
          }
          scheduleRender();
        },
        onOverview(latest) {
          overview = latest;
          scheduleRender();
        },
        onDelta({ actor, text }) {
          streamed.set(actor, (streamed.get(actor) ?? "") + text);
          scheduleRender();
        },
        onConnection(failure) {
          if (failure) streamed.clear(); // text that is streamed in the meantime is never resent
          if (failure || error) scheduleRender();
          error = failure;
        },
      },
      controller.signal,
    );
    return () => {
      controller.abort();
      cancelAnimationFrame(frame);
    };
  }, [room, source]);

  return data;
}

/** Forget the streamed text of every draft that this event completes or abandons. */
function dropFinishedText(streamed: Map<string, string>, { kind, actor, audience }: Event) {
  if (kind === "ended" || kind === "paused") streamed.clear();
  if (kind === "dropped") streamed.delete(audience?.[0] ?? "");
  if (!KINDS_DURING_WRITING.includes(kind)) streamed.delete(actor);
}
