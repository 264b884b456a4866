import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { url } from "../api/client";
import { type Event, isKnown, type Result, withOutline } from "../api/protocol";
import { useMe, usePolled } from "../hooks/usePolled";
import { RoomState } from "./state";
import { Transcript } from "./transcript";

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

/** The log of a redacted room holds placeholders. Its asker gets the originals in its result. */
export function useRestored(wanted: boolean) {
  const { id, state, live } = useRoom();
  const me = useMe();
  const restores = wanted && live && state.charter?.redact.length && me?.name === state.asker;
  const { data } = usePolled<Result>(restores ? url`/rooms/${id}` : null, 3600);
  return restores ? data : undefined;
}
