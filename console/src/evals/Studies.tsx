// The page that lists studies, and opens a new one on a team's latest answers.
import { Scale } from "lucide-preact";
import { post, url } from "../api/client";
import type { StudySummary, Summary } from "../api/protocol";
import { Badge } from "../components/Badge";
import { EmptyState, ErrorMessage, Page, WhenLoaded } from "../components/Page";
import { pluralise } from "../format";
import { useAction } from "../hooks/useAction";
import { usePolled } from "../hooks/usePolled";
import { useUser } from "../hooks/useUser";

const MAX_ANSWERS = 50;
const MAX_ITEMS = 1000;
/** The side whose answers people write. The space keeps it apart from any team's name. */
const PEOPLE = " people";

export function Studies() {
  const mayOpen = useUser()?.role !== "auditor";
  return (
    <Page
      title="Studies"
      subtitle="Rate answers by a rubric, or compare two without knowing who wrote them."
    >
      <WhenLoaded loaded={usePolled<StudySummary[]>("/studies")}>
        {(studies) =>
          studies.length ? (
            <div class="grid">
              {studies.map(({ study, title, owner, compares, items, left }) => (
                <a key={study} class="card stack" href={url`#/studies/${study}`}>
                  <b class="clip">{title}</b>
                  <p class="row dim">
                    <span class="grow clip">
                      {pluralise(items, compares ? "pair" : "answer")} · by {owner}
                    </span>
                    <Badge tone={left ? "warn" : "good"}>{left ? `${left} left` : "done"}</Badge>
                  </p>
                </a>
              ))}
            </div>
          ) : (
            <EmptyState icon={Scale} title="No study yet">
              <p>Studies that you open, or are asked to rate, appear here.</p>
            </EmptyState>
          )
        }
      </WhenLoaded>
      {mayOpen && (
        <WhenLoaded
          loaded={usePolled<{ rooms: Summary[] }>("/rooms?status=delivered&limit=1000", 30)}
        >
          {({ rooms }) => (
            <NewStudyForm rooms={rooms.filter((room) => !room.parent && !room.erased)} />
          )}
        </WhenLoaded>
      )}
    </Page>
  );
}

const splitField = (text: unknown, separator: RegExp) =>
  String(text)
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);

function markRepeatedLine({ currentTarget }: Event) {
  const area = currentTarget as HTMLTextAreaElement;
  const repeated = splitField(area.value, /\n/).find((line, n, lines) => lines.indexOf(line) < n);
  area.setCustomValidity(repeated ? `"${repeated}" stands twice. Remove one.` : "");
}

function NewStudyForm({ rooms }: { rooms: Summary[] }) {
  const { busy, error, onSubmit } = useAction();
  const teams = [...new Set(rooms.map((room) => room.team))];
  const open = onSubmit(async (fields) => {
    const team = String(fields.get("team"));
    const against = String(fields.get("against"));
    if (team === against) throw new Error("Choose another team to compare it with.");
    const roomsOf = (name: string) => rooms.filter((room) => room.team === name);
    const own = roomsOf(team).slice(0, MAX_ANSWERS);
    // Pair the rooms by goal. The hub then keeps only the pairs whose inputs also match.
    const pairs = own.flatMap(({ room, goal }) =>
      roomsOf(against)
        .filter((rival) => rival.goal === goal)
        .map((rival) => ({ room, rival: rival.room })),
    );
    const items = teams.includes(against) ? pairs : own.map(({ room }) => ({ room }));
    if (!items.length)
      throw new Error("The two teams have no goal in common. Run both on the same goals.");
    const { study } = await post<StudySummary>("/studies", {
      title: fields.get("title"),
      sides: against ? [team, against] : [team],
      rubric: splitField(fields.get("rubric"), /\n/),
      items: items.slice(0, MAX_ITEMS),
      raters: splitField(fields.get("raters"), /[\s,]+/),
    });
    location.hash = url`#/studies/${study}`;
  });
  if (!teams.length) return null;
  const options = teams.map((team) => (
    <option key={team} value={team}>
      {team}
    </option>
  ));
  return (
    <form class="card stack" onSubmit={open}>
      <h2>New study</h2>
      <div class="fields">
        <label>
          Title <input name="title" required maxLength={200} />
        </label>
        <label>
          Answers of <select name="team">{options}</select>
        </label>
        <label>
          Compared with
          <select name="against">
            <option value="">Nothing: rate them</option>
            <option value={PEOPLE}>Answers that people write</option>
            {options}
          </select>
        </label>
      </div>
      <label>
        Rubric, one criterion on each line
        <textarea
          name="rubric"
          required
          defaultValue="It meets the goal"
          onInput={markRepeatedLine}
        />
      </label>
      <div class="fields">
        <label>
          Other raters, by the names of their tokens <input name="raters" />
        </label>
        <button type="submit" class="primary" disabled={busy}>
          Open study
        </button>
      </div>
      <p class="dim">The study uses the team's latest {MAX_ANSWERS} answers.</p>
      <ErrorMessage error={error} />
    </form>
  );
}
