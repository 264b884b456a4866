import { useContext, useEffect, useState } from "preact/hooks";
import type { Refused } from "../api/client";
import type { Event } from "../api/protocol";
import { Rooms } from "../api/roomSource";

export interface Log {
  events: Event[];
  /** What each member has streamed of a draft that the log does not hold yet. */
  writing: Map<string, string>;
  error?: Refused;
}

/** A member reports a model's call, and may be leased work, while its text still stands. */
const KEEPS_WRITING = ["calling", "called", "stored", "leased"];

export function useLog(room: string): Log {
  const source = useContext(Rooms);
  const [log, setLog] = useState<Log>({ events: [], writing: new Map() });

  useEffect(() => {
    const stop = new AbortController();
    const events: Event[] = [];
    const writing = new Map<string, string>();
    let error: Refused | undefined;
    let frame = 0;
    const show = () => {
      frame ||= requestAnimationFrame(() => {
        frame = 0;
        setLog((last) => ({
          events: last.events.length === events.length ? last.events : [...events],
          writing: new Map(writing),
          error,
        }));
      });
    };
    source.follow(
      room,
      {
        events(news) {
          for (const event of news) {
            if (event.kind === "erased") events.length = 0;
            events.push(event);
            if (["ended", "paused"].includes(event.kind)) writing.clear();
            if (event.kind === "dropped") writing.delete(event.audience?.[0] ?? "");
            if (!KEEPS_WRITING.includes(event.kind)) writing.delete(event.actor);
          }
          show();
        },
        delta({ actor, text }) {
          writing.set(actor, (writing.get(actor) ?? "") + text);
          show();
        },
        trouble(refused) {
          if (refused) writing.clear(); // what is streamed in the meantime is never sent again
          if (refused || error) show();
          error = refused;
        },
      },
      stop.signal,
    );
    return () => {
      stop.abort();
      cancelAnimationFrame(frame);
    };
  }, [room, source]);

  return log;
}
