// Runs a saved team's cases, and compares how two of its versions did on them.
import { Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { requestJson, url } from "../../api/client";
import type { CaseResult, SavedTeam, StoredText } from "../../api/protocol";
import { ActionButton } from "../../components/ActionButton";
import { Badge, StatusBadge } from "../../components/Badge";
import { TextDiff } from "../../components/TextDiff";
import { Table } from "../../components/values";
import { formatCost, pluralise } from "../../format";
import { usePolled } from "../../hooks/usePolled";
import { usePostOnce } from "../../hooks/usePostOnce";

export function Cases({ saved }: { saved: SavedTeam }) {
  const [previous = 0, newest = previous] = saved.versions.slice(-2).map(({ number }) => number);
  const older = useVersion(saved, previous);
  const newer = useVersion(saved, newest);
  const sides = newest > previous ? [older, newer] : [newer];
  if (!saved.cases.length) {
    return <p class="sheet dim">It has no case yet. Try the team, and save a good run as one.</p>;
  }
  const path = url`/builder/teams/${saved.handle}`;
  return (
    <div class="stack sheet">
      <div class="grid">
        {sides.map((side, n) => (
          <Side key={n} saved={saved} side={side} />
        ))}
      </div>
      <Table columns={["Case", ...sides.map(({ number }) => `Version ${number}`), ""]}>
        {saved.cases.map(({ room, goal, expected }) => (
          <tr key={room}>
            <td class="wrap-text">
              <bdi class="clamp">{goal}</bdi>
              {expected && <p class="dim">A right answer has: {expected}</p>}
            </td>
            {sides.map(({ results }, n) => (
              <td key={n} class="wrap-text">
                <Outcome result={results.find((each) => each.case === room)} />
              </td>
            ))}
            <td>
              <ActionButton
                action={() => requestJson("DELETE", path + url`/cases/${room}`)}
                confirmation="Remove this case?"
              >
                <Trash2 aria-label="Remove the case" />
              </ActionButton>
            </td>
          </tr>
        ))}
      </Table>
      {older.text && newer.text && older.text !== newer.text && (
        <>
          <h2>
            From version {older.number} to version {newer.number}
          </h2>
          <TextDiff from={older.text} to={newer.text} />
        </>
      )}
    </div>
  );
}

function useVersion(saved: SavedTeam, byDefault: number) {
  const [chosen, choose] = useState<number>();
  const number = chosen ?? byDefault;
  const source = saved.versions.find((each) => each.number === number)?.source ?? "";
  const runs = url`/builder/teams/${saved.handle}/runs`;
  const results = usePolled<CaseResult[]>(runs + url`?version=${number}`, 1).data ?? [];
  const text = usePolled<StoredText>(url`/builder/texts/${source}`, 3600).data?.text;
  return { number, choose, runs, results, text };
}

function Side({ saved, side }: { saved: SavedTeam; side: ReturnType<typeof useVersion> }) {
  const postOnce = usePostOnce();
  const { number, results } = side;
  const count = (test: (result: CaseResult) => boolean) => results.filter(test).length;
  const isOpen = ({ status }: CaseResult) => status === "running" || status === "waiting";
  const tallies = [
    [count((each) => each.right === true), "right"],
    [count((each) => each.right === false), "wrong"],
    [count((each) => each.right === null && !isOpen(each)), "withheld"],
    [count(isOpen), "under way"],
    [saved.cases.length - results.length, "not run"],
  ].filter(([number]) => number);
  const caught = results.flatMap((each) => each.caught).length;
  return (
    <section class="card stack" aria-label={`Results of version ${number}`}>
      <div class="row wrap">
        <select
          class="grow"
          aria-label="Version to compare"
          value={number}
          onChange={(event) => side.choose(Number(event.currentTarget.value))}
        >
          {saved.versions.map((version) => (
            <option key={version.number} value={version.number}>
              Version {version.number}
            </option>
          ))}
        </select>
        <ActionButton action={() => postOnce(side.runs, { version: number })}>
          Run the cases
        </ActionButton>
      </div>
      <b>{tallies.map((tally) => tally.join(" ")).join(" · ")}</b>
      {results.length > 0 && (
        <p class="dim">
          Its checks caught {pluralise(caught, "draft")} ·{" "}
          {formatCost(results.map((each) => each.usage))}
        </p>
      )}
    </section>
  );
}

function Outcome({ result }: { result?: CaseResult }) {
  if (!result) return <span class="dim">not run</span>;
  const { room, status, right, caught } = result;
  return (
    <>
      <a href={url`#/rooms/${room}`}>
        {right === null ? (
          <StatusBadge status={status} paused={false} />
        ) : (
          <Badge tone={right ? "good" : "bad"}>{right ? "right" : "wrong"}</Badge>
        )}
      </a>
      {caught.length > 0 && <p class="dim">caught by {[...new Set(caught)].join(", ")}</p>}
    </>
  );
}
