// Reads rooms from the data that `show --html` and `eval --html` embed in a page.

import { ApiError } from "./client";
import { parseJson } from "./json";
import type { EvalReport, Event, RoomOverview } from "./protocol";
import type { RoomSource } from "./roomSource";

export interface SharedPageData {
  /** The room to show, unless there is a report. */
  room: string;
  report?: EvalReport;
  rooms: Record<string, { events: Event[]; overview: RoomOverview }>;
  /** The content of each file in base64, by digest. */
  files: Record<string, string>;
}

export const readSharedPageData = (): SharedPageData =>
  parseJson(document.getElementById("shared")?.textContent ?? "");

export const sharedPageSource = ({ rooms, files }: SharedPageData): RoomSource => ({
  async follow(id, listener) {
    const room = rooms[id];
    if (!room)
      return listener.onConnection(new ApiError("This room is not part of the page.", 404));
    listener.onEvents(room.events);
    listener.onOverview(room.overview);
  },
  readHistory: async (id) => rooms[id]?.overview.history ?? [],
  readFile: async (_, digest) =>
    Uint8Array.from(atob(files[digest] ?? ""), (char) => char.charCodeAt(0)).buffer,
});
