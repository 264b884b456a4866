// Where the room page gets its data: from the hub, or from a shared page that embeds the data.
import { createContext } from "preact";
import type { ApiError } from "./client";
import type { Delta, Event, RoomOverview } from "./protocol";

export interface RoomListener {
  /** Called with each event once, in order. */
  onEvents(events: Event[]): void;
  /** Called with the room's latest state, which may be a few events behind or ahead. */
  onOverview(overview: RoomOverview): void;
  /** Called with more text of a draft that is being written. */
  onDelta(delta: Delta): void;
  /** Called with an error when the connection fails, and without one when it works. */
  onConnection(error?: ApiError): void;
}

export interface RoomSource {
  /** Report the room to the listener until the signal aborts. */
  follow(room: string, listener: RoomListener, signal: AbortSignal): Promise<void>;
  /** Return what each of the room's events changed in its view. */
  readHistory(room: string): Promise<RoomOverview["history"]>;
  readFile(room: string, digest: string): Promise<ArrayBuffer>;
}

export const RoomSourceContext = createContext<RoomSource>(null as never);
