// Where rooms come from: the hub, or the page itself if it is a shared one.
import { createParser } from "eventsource-parser";
import { createContext } from "preact";
import { rest } from "../hooks/usePolled";
import { call, Refused, request, url } from "./client";
import type { Delta, EvalReport, Event } from "./protocol";

export interface Follower {
  events(events: Event[]): void;
  delta(delta: Delta): void;
  trouble(error?: Refused): void;
}

export interface Source {
  /** Tell of each event once and in order, until the signal. */
  follow(room: string, follower: Follower, signal: AbortSignal): Promise<void>;
  file(room: string, digest: string): Promise<ArrayBuffer>;
}

const PAGE = 1000;
const AT_ONCE = 4;

const hub: Source = {
  async follow(room, follower, signal) {
    let last = 0;
    let running = true;
    const take = (events: Event[]) => {
      const news = events.filter((event) => event.seq > last);
      last = news.at(-1)?.seq ?? last;
      for (const { kind } of news) running = RUNS_AFTER[kind] ?? running;
      if (news.length) follower.events(news);
    };
    while (!signal.aborted) {
      try {
        take(await readOn(room, last, signal));
        follower.trouble();
        if (running && !document.hidden) await stream(room, last, take, follower, signal);
        await rest(document.hidden ? 60 : running ? 0.3 : 2, signal);
      } catch (error) {
        if (signal.aborted) return;
        const refused = error instanceof Refused ? error : new Refused("The link broke.", 0);
        follower.trouble(refused);
        if (!refused.passes) return;
        await rest(1, signal);
      }
    }
  },

  file: async (room, digest) =>
    (await request("GET", url`/rooms/${room}/artifacts/${digest}`)).arrayBuffer(),
};

/** A stream ends when its room comes to rest, so a resting room is only looked in on. */
const RUNS_AFTER: Record<string, boolean> = {
  waiting: false,
  paused: false,
  ended: false,
  erased: false,
  resumed: true,
  replied: true,
  dismissed: true,
  replaced: true,
};

async function readOn(room: string, after: number, signal: AbortSignal) {
  const events: Event[] = [];
  for (let width = 1; ; width = AT_ONCE) {
    const starts = Array.from({ length: width }, (_, n) => after + events.length + n * PAGE);
    const pages = starts.map((start) =>
      call<{ events: Event[] }>("GET", url`/rooms/${room}/events?after=${start}&limit=${PAGE}`, {
        signal,
      }),
    );
    for (const page of await Promise.all(pages)) {
      events.push(...page.events);
      if (page.events.length < PAGE) return events;
    }
  }
}

async function stream(
  room: string,
  after: number,
  take: (events: Event[]) => void,
  follower: Follower,
  signal: AbortSignal,
) {
  const path = url`/rooms/${room}/events?after=${after}&deltas=true`;
  const { body } = await request("GET", path, { headers: { Accept: "text/event-stream" }, signal });
  // A browser has only six connections to a host, so a tab that is out of sight gives up its own.
  const hidden = new AbortController();
  document.addEventListener("visibilitychange", () => hidden.abort(), hidden);
  const parser = createParser({
    onEvent: ({ event, data }) =>
      event === "delta" ? follower.delta(JSON.parse(data)) : take([JSON.parse(data)]),
  });
  const feed = new WritableStream({ write: (text: string) => parser.feed(text) });
  try {
    await body?.pipeThrough(new TextDecoderStream()).pipeTo(feed, hidden);
  } catch (error) {
    if (!hidden.signal.aborted) throw error;
  } finally {
    hidden.abort();
  }
}

export interface Shared {
  room: string;
  /** It takes the place of the room. */
  report?: EvalReport;
  logs: Record<string, Event[]>;
  files: Record<string, string>;
}

export const embedded = ({ logs, files }: Shared): Source => ({
  async follow(room, follower) {
    if (logs[room]) follower.events(logs[room]);
    else follower.trouble(new Refused("This room is not part of the page.", 404));
  },
  file: async (_, digest) =>
    Uint8Array.from(atob(files[digest] ?? ""), (char) => char.charCodeAt(0)).buffer,
});

export const Rooms = createContext(hub);
