import {
  CircleAlert,
  History,
  PanelRight,
  Pause,
  Play,
  SendHorizontal,
  WifiOff,
  X,
} from "lucide-preact";
import { useState } from "preact/hooks";
import { post, url } from "../api/client";
import type { Event } from "../api/protocol";
import {
  ActionButton,
  Copyable,
  Empty,
  Problem,
  StatusBadge,
  Time,
  useTitle,
  Words,
} from "../components/Page";
import { sendOnEnter } from "../components/QuestionForm";
import { cost } from "../format";
import { useAction, useMe } from "../hooks/usePolled";
import { Conversation } from "./conversation/Conversation";
import { Details } from "./details/Details";
import { InRoom, useRoom, useView } from "./RoomContext";
import { useLog } from "./useRoomData";

export function Room({ id, focus }: { id: string; focus?: number }) {
  const me = useMe();
  const { events, writing, error } = useLog(id);
  const [replayed, setReplayed] = useState<number>();
  const [swapped, setSwapped] = useState(false);
  const live = me !== null && replayed === undefined;
  const view = useView(
    id,
    events,
    live,
    replayed === undefined ? undefined : events[replayed]?.seq,
  );
  const { state } = view;
  useTitle(state.goal || "Room");

  if (!events.length) {
    return error ? (
      <Empty icon={CircleAlert} title="This room cannot be shown">
        <Words text={error.message} />
      </Empty>
    ) : (
      <p class="loading">Loading…</p>
    );
  }
  const steers = live && (me.role === "admin" || me.name === state.asker);
  const parent = state.charter?.parent;
  return (
    <InRoom.Provider value={view}>
      <div class={`room ${swapped ? "swapped" : ""}`}>
        <header>
          <div class="grow">
            <h1 class="clip" title={state.goal}>
              {state.goal || "Room"}
            </h1>
            <p class="row dim">
              <StatusBadge status={state.status} paused={state.paused} />
              <span class="clip">
                {[state.charter?.team, `asked by ${state.asker}`, cost(state.spent)]
                  .filter(Boolean)
                  .join(" · ")}
              </span>
              {me && parent && <a href={url`#/rooms/${parent.room}`}>Parent room</a>}
            </p>
          </div>
          {steers && <Controls />}
          <button
            type="button"
            aria-pressed={replayed !== undefined}
            onClick={() => setReplayed(replayed === undefined ? events.length - 1 : undefined)}
          >
            <History /> <span class="wide">Replay</span>
          </button>
          <button
            type="button"
            class="icon"
            aria-label="Details"
            onClick={() => setSwapped(!swapped)}
          >
            <PanelRight />
          </button>
        </header>
        {error?.passes ? (
          <p class="callout warn" role="status">
            <WifiOff /> Reconnecting. {error.message}
          </p>
        ) : (
          <Problem error={error} />
        )}
        <div class="halves">
          <Conversation
            writing={live ? writing : undefined}
            focus={replayed === undefined ? focus : undefined}
          />
          <Details />
        </div>
        {replayed !== undefined && <Replay events={events} place={replayed} move={setReplayed} />}
        {steers && state.isOpen && <Guidance />}
      </div>
    </InRoom.Provider>
  );
}

function Controls() {
  const { id, state } = useRoom();
  const me = useMe();
  const act = (verb: string) => () => post(url`/rooms/${id}/${verb}`, {});
  const stopped = ["inconclusive", "exhausted", "failed"].includes(state.status);
  const resumes = state.charter && (state.paused || (stopped && me?.name === state.asker));
  return (
    <>
      {resumes && (
        <ActionButton act={act("resume")}>
          <Play /> <span class="wide">Resume</span>
        </ActionButton>
      )}
      {state.isOpen && !state.paused && (
        <ActionButton act={act("pause")}>
          <Pause /> <span class="wide">Pause</span>
        </ActionButton>
      )}
      {state.isOpen && (
        <ActionButton act={act("cancel")} sure="Cancel this room for good?">
          <X /> <span class="wide">Cancel</span>
        </ActionButton>
      )}
    </>
  );
}

function Replay({
  events,
  place,
  move,
}: {
  events: Event[];
  place: number;
  move: (place: number) => void;
}) {
  const event = events[place];
  const text = `Event ${event?.seq}: ${event?.kind}, by ${event?.actor}`;
  return (
    <footer class="replay">
      <input
        type="range"
        aria-label="Replay to an event"
        aria-valuetext={text}
        min={0}
        max={events.length - 1}
        value={place}
        onInput={(input) => move(input.currentTarget.valueAsNumber)}
      />
      <p class="row dim">
        <span class="grow clip">{text}</span> {event && <Time at={event.time} />}
      </p>
    </footer>
  );
}

function Guidance() {
  const { id, state } = useRoom();
  const { busy, error, onSubmit } = useAction();
  const authors = [...state.members].filter(([, member]) => member.speaks && member.seated);
  const send = onSubmit(async (fields, form) => {
    await post(url`/rooms/${id}/guide`, Object.fromEntries(fields));
    form.reset();
  });
  return (
    <footer class="stack">
      <Problem error={error} />
      {state.asker === "local" &&
        !state.working.length &&
        !state.paused &&
        state.status === "running" && <Copyable text={`moothall resume ${id}`} />}
      <form class="row" onSubmit={send}>
        <textarea
          name="text"
          class="grow"
          rows={1}
          required
          aria-label="Guidance"
          placeholder="Guide the team"
          onKeyDown={sendOnEnter}
        />
        {authors.length > 1 && (
          <select name="to" aria-label="Whom to guide">
            <option value="">Everyone</option>
            {authors.map(([handle, member]) => (
              <option key={handle} value={handle}>
                {member.name}
              </option>
            ))}
          </select>
        )}
        <button type="submit" class="primary" aria-label="Send guidance" disabled={busy}>
          <SendHorizontal />
        </button>
      </form>
    </footer>
  );
}
