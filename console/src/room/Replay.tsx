// Steps back through a room's log.
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import type { Event, RoomOverview, RoomView } from "../api/protocol";
import { RoomSourceContext } from "../api/roomSource";
import { Time } from "../components/values";
import type { Loaded } from "../hooks/usePolled";
import type { RoomData } from "./useRoomData";

/** For each event, its `seq` and the fields of the view that it changed. */
type ViewChanges = (Partial<RoomView> & Pick<RoomView, "seq">)[];

/** Return the room's data as of the event at this index, or unchanged if there is no index. */
export function useReplay(room: string, data: RoomData, index?: number): RoomData {
  const seq = index === undefined ? undefined : data.events[index]?.seq;
  const history = useViewHistory(room, seq);

  const events = useMemo(
    () => (seq === undefined ? data.events : data.events.filter((event) => event.seq <= seq)),
    [data.events, seq],
  );
  const overview = useMemo((): RoomOverview | undefined => {
    if (seq === undefined || !history.data || !data.overview) return data.overview;
    const view = { ...data.overview.view };
    for (const change of history.data) if (change.seq <= seq) Object.assign(view, change);
    return { ...data.overview, view };
  }, [data.overview, history.data, seq]);

  const replayError = seq === undefined ? undefined : history.error;
  return { ...data, events, overview, error: data.error ?? replayError };
}

/** Load the history when it is first needed, and again if it ends before the wanted event. */
function useViewHistory(room: string, seq?: number) {
  const source = useContext(RoomSourceContext);
  const [history, setHistory] = useState<Loaded<ViewChanges>>({});
  const isMissing = seq !== undefined && seq > (history.data?.at(-1)?.seq ?? 0);
  useEffect(() => {
    if (!isMissing) return;
    source.readHistory(room).then(
      (changes) => setHistory({ data: changes as ViewChanges }),
      (error) => setHistory((last) => ({ ...last, error })),
    );
  }, [source, room, isMissing]);
  return history;
}

interface SliderProps {
  events: Event[];
  index: number;
  onChange: (index: number) => void;
}

export function ReplaySlider({ events, index, onChange }: SliderProps) {
  const event = events[index];
  const text = `Event ${event?.seq}: ${event?.kind}, by ${event?.actor}`;
  return (
    <footer class="replay">
      <input
        type="range"
        aria-label="Replay to an event"
        aria-valuetext={text}
        min={0}
        max={events.length - 1}
        value={index}
        onInput={(input) => onChange(input.currentTarget.valueAsNumber)}
      />
      <p class="row dim">
        <span class="grow clip">{text}</span> {event && <Time at={event.time} />}
      </p>
    </footer>
  );
}
