// The tabs that list the regulator's alerts and search all logs.
import { BellOff, SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import { url } from "../../api/client";
import type { Event, Page, ReadableEvent } from "../../api/protocol";
import { Badge } from "../../components/Badge";
import { EmptyState, TextWithCode, WhenLoaded } from "../../components/Page";
import { Table, Time } from "../../components/values";
import { formatJson } from "../../format";
import { usePolled } from "../../hooks/usePolled";
import { useUser } from "../../hooks/useUser";
import { QuarantineButton } from "../Agents";

const PAGE_SIZE = 100;
const RESPONSE_LABELS = { warn: "warned", pause: "room paused", quarantine: "agent quarantined" };

export function Alerts() {
  const isAdmin = useUser()?.role === "admin";
  return (
    <WhenLoaded
      loaded={usePolled<{ events: ReadableEvent<"alerted">[] }>(
        `/audit?room=hub&kind=alerted&limit=${PAGE_SIZE}`,
        10,
      )}
    >
      {({ events }) =>
        events.length ? (
          events.toReversed().map(({ seq, time, body }) => (
            <article key={seq} class="card stack">
              <header class="row wrap">
                <b>{body.rule}</b>
                <Badge tone={body.response === "warn" ? "warn" : "bad"}>
                  {RESPONSE_LABELS[body.response]}
                </Badge>
                <span class="dim grow">{body.member}</span>
                <span class="dim">
                  <Time at={time} />
                </span>
              </header>
              <p class="verbatim">
                <TextWithCode text={body.text} />
              </p>
              <div class="row wrap">
                <a class="button" href={url`#/rooms/${body.room}/${body.seq}`}>
                  See it in the room
                </a>
                {body.agent && (
                  <a class="button" href={url`#/agents/${body.agent}`}>
                    See the agent
                  </a>
                )}
                {body.agent && isAdmin && body.response !== "quarantine" && (
                  <QuarantineButton handle={body.agent} lift={false} />
                )}
              </div>
            </article>
          ))
        ) : (
          <EmptyState icon={BellOff} title="No alerts">
            <p>
              With <code>regulator: true</code> in its policy, the hub watches for loops, drift,
              bursts of spending, leaked secrets and planted instructions.
            </p>
          </EmptyState>
        )
      }
    </WhenLoaded>
  );
}

export function Audit() {
  const [filter, setFilter] = useState("");
  const [before, setBefore] = useState<number>();
  const page = usePolled<Page>(
    `/audit?limit=${PAGE_SIZE}&${filter}${before ? `&before=${before}` : ""}`,
    60,
  );
  function search(event: SubmitEvent) {
    event.preventDefault();
    const query = new URLSearchParams();
    for (const [name, value] of new FormData(event.currentTarget as HTMLFormElement)) {
      const text = String(value).trim();
      if (text)
        query.set(name, ["since", "until"].includes(name) ? String(Date.parse(text)) : text);
    }
    setFilter(String(query));
    setBefore(undefined);
  }
  return (
    <>
      <form class="fields" onSubmit={search}>
        <label>
          Agent or person <input name="actor" />
        </label>
        <label>
          Kind <input name="kind" placeholder="judged" />
        </label>
        <label>
          Room <input name="room" />
        </label>
        <label>
          From <input name="since" type="datetime-local" />
        </label>
        <label>
          To <input name="until" type="datetime-local" />
        </label>
        <button type="submit" class="primary">
          Search
        </button>
      </form>
      <WhenLoaded loaded={page}>
        {({ events, first }) =>
          events.length ? (
            <>
              <Table columns={["Time", "Where", "Actor", "Event"]}>
                {events.toReversed().map((event) => (
                  <EventRow key={event.hash} event={event} />
                ))}
              </Table>
              {events.length === PAGE_SIZE && (
                <p>
                  <button type="button" onClick={() => setBefore(first)}>
                    Older events
                  </button>
                </p>
              )}
            </>
          ) : (
            <EmptyState icon={SearchX} title="No event matches">
              <p>Leave a field empty, or widen the times.</p>
            </EmptyState>
          )
        }
      </WhenLoaded>
    </>
  );
}

const EventRow = ({ event: { room, seq, time, actor, kind, body } }: { event: Event }) => (
  <tr>
    <td>
      <Time at={time} />
    </td>
    <td>
      {/^[0-9a-f]{16}$/.test(room) ? (
        <a href={url`#/rooms/${room}/${seq}`}>
          {room.slice(0, 8)} #{seq}
        </a>
      ) : (
        room
      )}
    </td>
    <td>{actor}</td>
    <td class="fill">
      <details>
        <summary>{kind}</summary>
        <pre class="output">
          {body ? formatJson({ ...body, salt: undefined }) : "It has been erased."}
        </pre>
      </details>
    </td>
  </tr>
);
