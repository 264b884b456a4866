// Gives the parts of the room page one snapshot of the room to draw.
import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { url } from "../api/client";
import {
  type Event,
  isReadable,
  type JobView,
  type Result,
  type RoomOverview,
  type RoomView,
  type Span,
  withOutline,
} from "../api/protocol";
import { usePolled } from "../hooks/usePolled";
import { useUser } from "../hooks/useUser";
import { type RoomContent, readContent } from "./content";
import { Transcript } from "./transcript";

/** A room as of one event. Its `view` comes from the hub, which alone applies the room's rules. */
export interface RoomSnapshot {
  id: string;
  view: RoomView;
  content: RoomContent;
  transcript: Transcript;
  /** When each member held work. During a replay, this includes later work. */
  spans: Span[];
  /** The times of the first and the last event. */
  openedAt: number;
  time: number;
  /** Whether this is the present state of a room on a hub, so that the user can act in it. */
  live: boolean;
  /** Return the display name of a member or a person. */
  nameOf(actor: string): string;
}

export const RoomContext = createContext<RoomSnapshot>(null as never);
/** During a replay, the time of the event that it stands at. Child rooms stand there too. */
export const ReplayTimeContext = createContext<number | undefined>(undefined);
export const useRoom = () => useContext(RoomContext);

/** Return the snapshot, or undefined until both the events and the overview have arrived. */
export function useSnapshot(
  id: string,
  events: Event[],
  overview: RoomOverview | undefined,
  live: boolean,
): RoomSnapshot | undefined {
  const fromEvents = useMemo(() => {
    const readable = events.map(withOutline).filter(isReadable);
    return {
      content: readContent(readable),
      transcript: new Transcript(readable),
      openedAt: events[0]?.time ?? 0,
      time: events.at(-1)?.time ?? 0,
    };
  }, [events]);

  return useMemo(() => {
    if (!overview || !fromEvents.time) return undefined;
    const { view, spans } = overview;
    const nameOf = (actor: string) => view.members[actor]?.name ?? actor.replace(/^@/, "");
    return { id, view, spans, live, nameOf, ...fromEvents };
  }, [id, overview, live, fromEvents]);
}

export const isOpen = ({ status }: RoomView) => status === "running" || status === "waiting";

/** Whether the room has ended and cannot be resumed. */
export const isFinal = ({ status }: RoomView) =>
  ["delivered", "rejected", "cancelled"].includes(status);

/** Whether the room has ended without an answer, and can be resumed. */
export const hasStopped = (view: RoomView) => !isOpen(view) && !isFinal(view);

export function describeJob({ duty, check }: JobView) {
  if (duty === "check") return `checking: ${check}`;
  return duty === "poll" ? "deciding" : "working";
}

/** Fetch a redacted room's result for its asker. Unlike the log, the result has the originals. */
export function useRestoredResult(isNeeded: boolean) {
  const { id, view, content, live } = useRoom();
  const isAsker = useUser()?.name === view.asker;
  const mayHavePlaceholders = content.isFollowUp || Boolean(content.charter?.redact.length);
  const shouldFetch = isNeeded && live && isAsker && mayHavePlaceholders;
  const { data } = usePolled<Result>(shouldFetch ? url`/rooms/${id}` : null, 3600);
  return shouldFetch ? data : undefined;
}
