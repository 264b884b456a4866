// The list of studies, and opening one on teams' latest answers.
import { Scale } from "lucide-preact";
import { post, url } from "../api/client";
import type { StudySummary, Summary } from "../api/protocol";
import { Await, Badge, Empty, Page, Problem } from "../components/Page";
import { plural } from "../format";
import { useAction, useMe, usePolled } from "../hooks/usePolled";

const MOST_ITEMS = 50;
const PEOPLE = " people";

export function Studies() {
  const opens = useMe()?.role !== "auditor";
  return (
    <Page title="Studies" lead="Rate answers by a rubric, or compare two without knowing whose.">
      <Await loaded={usePolled<StudySummary[]>("/studies")}>
        {(studies) =>
          studies.length ? (
            <div class="grid">
              {studies.map(({ study, title, owner, compares, items, left }) => (
                <a key={study} class="card stack" href={url`#/studies/${study}`}>
                  <b class="clip">{title}</b>
                  <p class="row dim">
                    <span class="grow clip">
                      {plural(items, compares ? "pair" : "answer")} · by {owner}
                    </span>
                    <Badge tone={left ? "warn" : "good"}>{left ? `${left} left` : "done"}</Badge>
                  </p>
                </a>
              ))}
            </div>
          ) : (
            <Empty icon={Scale} title="No study yet">
              <p>Those that you open, or are asked to rate, appear here.</p>
            </Empty>
          )
        }
      </Await>
      {opens && (
        <Await loaded={usePolled<{ rooms: Summary[] }>("/rooms?status=delivered&limit=1000", 30)}>
          {({ rooms }) => <NewStudy rooms={rooms.filter((room) => !room.parent && !room.erased)} />}
        </Await>
      )}
    </Page>
  );
}

const parts = (text: unknown, between: RegExp) =>
  String(text)
    .split(between)
    .map((part) => part.trim())
    .filter(Boolean);

function NewStudy({ rooms }: { rooms: Summary[] }) {
  const { busy, error, onSubmit } = useAction();
  const teams = [...new Set(rooms.map((room) => room.team))];
  const open = onSubmit(async (fields) => {
    const [team, against] = [String(fields.get("team")), String(fields.get("against"))];
    if (team === against) throw new Error("Choose another team to compare it with.");
    const of = (name: string) => rooms.filter((room) => room.team === name);
    const own = of(team).slice(0, MOST_ITEMS);
    // Of those with one goal, the hub keeps the pairs whose inputs are the same too.
    const pairs = own.flatMap(({ room, goal }) =>
      of(against)
        .filter((rival) => rival.goal === goal)
        .map((rival) => ({ room, rival: rival.room })),
    );
    const items = teams.includes(against) ? pairs : own.map(({ room }) => ({ room }));
    if (!items.length) throw new Error("They have no goal in common. Run both on the same.");
    const { study } = await post<StudySummary>("/studies", {
      title: fields.get("title"),
      sides: against ? [team, against] : [team],
      rubric: parts(fields.get("rubric"), /\n/),
      items: items.slice(0, 1000),
      raters: parts(fields.get("raters"), /[\s,]+/),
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
        <textarea name="rubric" required defaultValue="It meets the goal" />
      </label>
      <div class="fields">
        <label>
          Other raters, by the names of their tokens <input name="raters" />
        </label>
        <button type="submit" class="primary" disabled={busy}>
          Open study
        </button>
      </div>
      <p class="dim">It takes the team's latest {MOST_ITEMS} answers.</p>
      <Problem error={error} />
    </form>
  );
}
