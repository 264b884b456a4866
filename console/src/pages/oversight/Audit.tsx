// The tab that searches all logs. Its search and its page are kept in the address.
import { SearchX } from "lucide-preact";
import { url } from "../../api/client";
import type { Event, Page } from "../../api/protocol";
import { refreshNow } from "../../api/refresh";
import { EmptyState, WhenLoaded } from "../../components/Page";
import { Table, Time } from "../../components/values";
import { formatJson } from "../../format";
import { usePolled } from "../../hooks/usePolled";
import { useRouteQuery } from "../../hooks/useRoute";
import { describeEvent } from "./sentences";

const PAGE_SIZE = 100;
const FIELDS = [
  { name: "actor", label: "Agent or person" },
  { name: "kind", label: "Kind", placeholder: "judged" },
  { name: "room", label: "Room" },
  { name: "since", label: "From" },
  { name: "until", label: "To" },
];

const isTime = (name: string) => name === "since" || name === "until";

/** Return the hub's form of a field. A room is shown as "9f3c01ab #12", and a person as "@ann". */
function toParameter(name: string, text: string) {
  if (isTime(name)) return String(Date.parse(text));
  if (name === "room") return text.replace(/\s*#.*/, "").toLowerCase();
  return name === "actor" ? text.replace(/^@/, "") : text;
}

function addressOf(search: URLSearchParams, cursor: Record<string, number> = {}) {
  const query = new URLSearchParams();
  for (const { name } of FIELDS) {
    const text = search.get(name)?.trim();
    if (text) query.set(name, text);
  }
  for (const [name, number] of Object.entries(cursor)) query.set(name, String(number));
  return `#/oversight/audit?${query}`;
}

export function Audit() {
  const search = useRouteQuery();
  const parameters = [...search].map(([name, text]) => [name, toParameter(name, text)]);
  const page = usePolled<Page>(`/audit?limit=${PAGE_SIZE}&${new URLSearchParams(parameters)}`, 60);
  function submit(event: SubmitEvent) {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    location.hash = addressOf(new URLSearchParams(fields as never));
    refreshNow(); // the address may be the same as before
  }
  return (
    <>
      <form key={addressOf(search)} class="fields" onSubmit={submit}>
        {FIELDS.map(({ name, label, placeholder }) => {
          const field = { name, placeholder, defaultValue: search.get(name) ?? "" };
          return (
            // biome-ignore lint/a11y/noLabelWithoutControl: either input is its control
            <label key={name}>
              {label}{" "}
              {isTime(name) ? <input type="datetime-local" {...field} /> : <input {...field} />}
            </label>
          );
        })}
        <button type="submit" class="primary">
          Search
        </button>
      </form>
      {/* The rows of an earlier search must not stand under the error of this one. */}
      <WhenLoaded loaded={page.error ? { error: page.error } : page}>
        {(found) => (
          <>
            <Events events={found.events} />
            <Paging search={search} page={found} />
          </>
        )}
      </WhenLoaded>
    </>
  );
}

const Events = ({ events }: { events: Event[] }) =>
  events.length ? (
    <Table columns={["Time", "Where", "Actor", "Event"]}>
      {events.toReversed().map((event) => (
        <EventRow key={event.hash} event={event} />
      ))}
    </Table>
  ) : (
    <EmptyState icon={SearchX} title="No event matches">
      <p>Leave a field empty, or widen the times.</p>
    </EmptyState>
  );

function Paging({ search, page }: { search: URLSearchParams; page: Page }) {
  const isFull = page.events.length === PAGE_SIZE;
  const goesForward = search.has("after");
  const hasNewer = goesForward ? isFull : search.has("before");
  const hasOlder = goesForward || isFull;
  return (
    <p class="row">
      {hasNewer && (
        <a class="button" href={addressOf(search, { after: page.last })}>
          Newer events
        </a>
      )}
      {hasOlder && (
        <a class="button" href={addressOf(search, { before: page.first })}>
          Older events
        </a>
      )}
    </p>
  );
}

function EventRow({ event }: { event: Event }) {
  const { room, seq, time, actor, kind, body } = event;
  return (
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
      <td class="fill wrap-text">
        <details>
          <summary>{describeEvent(event)}</summary>
          <pre class="output">
            {body ? formatJson({ kind, ...body, salt: undefined }) : "It has been erased."}
          </pre>
        </details>
      </td>
    </tr>
  );
}
