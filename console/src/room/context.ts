import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { type Event, isKnown, withOutline } from "../protocol";
import { Transcript } from "./items";
import { RoomState } from "./state";

export interface RoomView {
  id: string;
  state: RoomState;
  transcript: Transcript;
  /** It is shown as it is now, on a hub, so people can act in it. */
  live: boolean;
}

export function useView(id: string, events: Event[], live: boolean, upTo = Infinity): RoomView {
  return useMemo(() => {
    const known = events
      .map(withOutline)
      .filter(isKnown)
      .filter((event) => event.seq <= upTo);
    return { id, live, state: new RoomState(known), transcript: new Transcript(known) };
  }, [id, events, live, upTo]);
}

export const InRoom = createContext<RoomView>(null as never);
export const useRoom = () => useContext(InRoom);
