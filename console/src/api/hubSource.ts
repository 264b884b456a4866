// Reads rooms from the hub: it streams a running room, and polls any other.
import { createParser } from "eventsource-parser";
import { ApiError, request, requestJson, url } from "./client";
import { parseJson } from "./json";
import type { Event, RoomOverview, RoomView } from "./protocol";
import { waitForRefresh } from "./refresh";
import type { RoomListener, RoomSource } from "./roomSource";

const PAGE_SIZE = 1000;
const PARALLEL_PAGES = 4;
const SECONDS_BETWEEN_VIEWS = 0.2;
const POLL_SECONDS = { running: 0.3, stopped: 2, delivered: 10, hidden: 60, afterError: 1 };

export const hubSource: RoomSource = {
  follow: (room, listener, signal) => new RoomFollower(room, listener, signal).run(),

  async readHistory(room) {
    const overview = await requestJson<RoomOverview>("GET", url`/rooms/${room}/view?history=true`);
    return overview.history;
  },

  async readFile(room, digest) {
    const response = await request("GET", url`/rooms/${room}/artifacts/${digest}`);
    return response.arrayBuffer();
  },
};

class RoomFollower {
  private lastSeq = 0;
  private view?: RoomView;
  private isUpdatingView = false;
  private viewDelay = Promise.resolve();

  constructor(
    private readonly room: string,
    private readonly listener: RoomListener,
    private readonly signal: AbortSignal,
  ) {}

  async run() {
    while (!this.signal.aborted) {
      try {
        this.accept(await this.readNewEvents());
        await this.updateView();
        this.listener.onConnection();
        if (this.isRunning && !document.hidden) await this.stream();
        await waitForRefresh(this.pollSeconds, this.signal);
      } catch (caught) {
        if (this.signal.aborted) return;
        const error = caught instanceof ApiError ? caught : new ApiError("The link broke.", 0);
        this.listener.onConnection(error);
        if (!error.isTemporary) return;
        await waitForRefresh(POLL_SECONDS.afterError, this.signal);
      }
    }
  }

  private get isRunning() {
    return this.view?.status === "running";
  }

  private get pollSeconds() {
    if (document.hidden) return POLL_SECONDS.hidden;
    if (this.view?.status === "delivered") return POLL_SECONDS.delivered; // it can only be erased
    return this.isRunning ? POLL_SECONDS.running : POLL_SECONDS.stopped;
  }

  /** Pass on those of the events that the listener does not have yet. */
  private accept(events: Event[]) {
    const fresh = events.filter((event) => event.seq > this.lastSeq);
    const last = fresh.at(-1);
    if (!last) return;
    this.lastSeq = last.seq;
    this.listener.onEvents(fresh);
  }

  /** Fetch the view until it has caught up with the events, one request at a time. */
  private async updateView() {
    if (this.isUpdatingView) return;
    this.isUpdatingView = true;
    try {
      while ((this.view?.seq ?? 0) < this.lastSeq) {
        await this.viewDelay;
        this.viewDelay = waitForRefresh(SECONDS_BETWEEN_VIEWS, this.signal);
        const overview = await this.get<RoomOverview>(url`/rooms/${this.room}/view`);
        this.view = overview.view;
        this.listener.onOverview(overview);
      }
    } finally {
      this.isUpdatingView = false;
    }
  }

  /** Read one page of events. If that page is full, read the rest several pages at a time. */
  private async readNewEvents() {
    const events: Event[] = [];
    for (let pageCount = 1; ; pageCount = PARALLEL_PAGES) {
      const pages = Array.from({ length: pageCount }, (_, n) => {
        const after = this.lastSeq + events.length + n * PAGE_SIZE;
        const path = url`/rooms/${this.room}/events?after=${after}&limit=${PAGE_SIZE}`;
        return this.get<{ events: Event[] }>(path);
      });
      for (const page of await Promise.all(pages)) {
        events.push(...page.events);
        if (page.events.length < PAGE_SIZE) return events;
      }
    }
  }

  /** Take server-sent events until the room stops running or the tab is hidden. */
  private async stream() {
    const path = url`/rooms/${this.room}/events?after=${this.lastSeq}&deltas=true`;
    const headers = { Accept: "text/event-stream" };
    const { body } = await request("GET", path, { headers, signal: this.signal });

    // A browser has only six connections to a host, so a hidden tab gives its connection up.
    const closing = new AbortController();
    const close = () => closing.abort();
    document.addEventListener("visibilitychange", close, closing);
    const parser = createParser({
      onEvent: ({ event, data }) => {
        if (event === "delta") return this.listener.onDelta(parseJson(data));
        this.accept([parseJson(data)]);
        this.updateView().catch(close); // `run` then tries again, and reports a lasting error
      },
    });
    const sink = new WritableStream({ write: (text: string) => parser.feed(text) });
    try {
      await body?.pipeThrough(new TextDecoderStream()).pipeTo(sink, closing);
    } catch (error) {
      if (!closing.signal.aborted) throw error;
    } finally {
      close();
    }
  }

  private get<T>(path: string) {
    return requestJson<T>("GET", path, { signal: this.signal });
  }
}
