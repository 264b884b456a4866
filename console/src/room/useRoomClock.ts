// Keeps a room's clock running between its events.
import { useEffect, useState } from "preact/hooks";
import { useRoom } from "./RoomContext";

/** Return the time of the last event or, anew each second while a member works, the present. */
export function useRoomClock() {
  const { live, view, time } = useRoom();
  const isAtWork = live && view.status === "running" && view.working.length > 0;
  const [, setTicks] = useState(0);
  useEffect(() => {
    if (!isAtWork) return;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, [isAtWork]);
  return isAtWork ? Math.max(Date.now(), time) : time;
}
