// What `moothall eval --html` writes: the report, from which each case opens its room.
import { ArrowLeft } from "lucide-preact";
import { useState } from "preact/hooks";
import { url } from "../api/client";
import type { Comparison, EvalReport, Trial } from "../api/protocol";
import { Badge, Figure, Page, Problem, Table } from "../components/Page";
import { compact, costOf, dollars, duration, percent, plural } from "../format";
import { useRoute } from "../hooks/usePolled";
import { Room } from "../room/RoomPage";
import { Interval } from "./IntervalPlot";

const TONES = { right: "good", wrong: "bad", withheld: "warn", unscored: "plain" } as const;
type Grade = keyof typeof TONES;
const GRADES = Object.keys(TONES) as Grade[];

const titleOf = ({ team, models }: EvalReport) => (models.length ? `${team} (${models})` : team);
const tokensOf = (trial: Trial) => costOf(trial.usage).tokens;
const points = (share: number) => `${share > 0 ? "+" : ""}${Math.round(share * 100)}`;

export function SharedReport({ report }: { report: EvalReport }) {
  const [place, room] = useRoute();
  const [only, setOnly] = useState<Grade>();
  const { comparison } = report;
  if (place === "rooms" && room) {
    return (
      <div class="framed">
        <a class="row" href="#/">
          <ArrowLeft /> The report
        </a>
        <Room key={room} id={room} />
      </div>
    );
  }
  return (
    <Page title="Eval" lead="Bars span 95% intervals. Each case opens its room.">
      <Totals report={report} />
      {comparison && <Totals report={comparison.against} />}
      {comparison && <Differences comparison={comparison} />}
      <div class="row wrap">
        <h2 class="grow">Cases of {report.team}</h2>
        {GRADES.filter((grade) => report[grade]).map((grade) => (
          <button
            key={grade}
            type="button"
            aria-pressed={only === grade}
            onClick={() => setOnly(only === grade ? undefined : grade)}
          >
            {report[grade]} {grade}
          </button>
        ))}
      </div>
      <Cases trials={report.trials.filter(({ grade }) => grade === (only ?? grade))} />
    </Page>
  );
}

function Totals({ report }: { report: EvalReport }) {
  const { tokens, usd } = costOf(report.usage);
  const unfinished = `${plural(report.unfinished, "case")} unfinished. ${report.problems}`;
  const replayed = report.usage.replayed?.calls ?? 0;
  return (
    <section class="card stack">
      <h2>{titleOf(report)}</h2>
      <Problem error={report.unfinished ? new Error(unfinished) : undefined} />
      {GRADES.filter((grade) => grade !== "unscored" || report.unscored).map((grade) => (
        <Interval
          key={grade}
          label={`${report[grade]} ${grade}`}
          estimate={report.shares[grade] as never}
          tone={TONES[grade]}
        />
      ))}
      <div class="figures">
        <Figure label={report.repeats > 1 ? `cases, in ${report.repeats} repeats` : "cases"}>
          {report.cases}
        </Figure>
        <Figure label="tokens">{compact(tokens)}</Figure>
        <Figure label="on coordination">{percent(report.coordination)}</Figure>
        <Figure label={report.usage.unpriced ? "of known prices" : "cost"}>{dollars(usd)}</Figure>
        <Figure label="calls replayed">
          {replayed} of {report.usage.calls}
        </Figure>
        <Figure label="a case">{duration((report.seconds * 1000) / (report.cases || 1))}</Figure>
      </div>
      <Costs trials={report.trials} />
    </section>
  );
}

function Costs({ trials }: { trials: Trial[] }) {
  const byTokens = trials.some(tokensOf);
  const measure = byTokens ? tokensOf : (trial: Trial) => trial.seconds * 1000;
  const show = byTokens ? (count: number) => `${compact(count)} tokens` : duration;
  const sorted = [...trials].sort((one, other) => measure(one) - measure(other));
  const most = sorted.map(measure).at(-1) ?? 0;
  return (
    <figure class="stack">
      <figcaption class="dim">Each case, from the cheapest up to {show(most)}</figcaption>
      <div class="chart dense">
        {sorted.map((trial) => (
          <a
            key={trial.room}
            class={TONES[trial.grade]}
            href={url`#/rooms/${trial.room}`}
            title={`${trial.id}: ${trial.grade}, ${show(measure(trial))}`}
            tabIndex={-1}
            style={{ height: `${(measure(trial) / (most || 1)) * 100}%` }}
          >
            <span hidden>{trial.id}</span>
          </a>
        ))}
      </div>
    </figure>
  );
}

const Grades = ({ trials }: { trials: Trial[] }) => (
  <td>
    {trials.map(({ room, grade }) => (
      <a key={room} href={url`#/rooms/${room}`}>
        <Badge tone={TONES[grade]}>{grade}</Badge>
      </a>
    ))}
  </td>
);

const Differences = ({ comparison }: { comparison: Comparison }) => (
  <>
    <section class="card stack">
      <h2>The first minus the second, in points</h2>
      {GRADES.slice(0, 3).map((grade) => (
        <Interval
          key={grade}
          label={grade}
          estimate={comparison.differences[grade] as never}
          tone={TONES[grade]}
          range={[-1, 1]}
          even={0}
          show={points}
        />
      ))}
      <p class="dim">
        Of {plural(comparison.pairs, "case")}, the first is better on {comparison.better} and worse
        on {comparison.worse} (sign test: p = {comparison.chance.toPrecision(2)}).
        {comparison.rescored > 0 && ` ${comparison.rescored} were not scored alike for both.`}
      </p>
    </section>
    {comparison.changes.length > 0 && (
      <Table columns={["Case", "Where they differ", "First", "Second"]}>
        {comparison.changes.map(({ id, goal, ours, theirs }) => (
          <tr key={id}>
            <td>{id}</td>
            <td class="rest words">
              <span class="clamp">{goal}</span>
            </td>
            <Grades trials={ours} />
            <Grades trials={theirs} />
          </tr>
        ))}
      </Table>
    )}
  </>
);

const Cases = ({ trials }: { trials: Trial[] }) => (
  <Table columns={["Case", "Goal", "Grade", "Drafts", "Tokens", "Time"]}>
    {trials.map((trial) => (
      <tr key={trial.room}>
        <td>{trial.id}</td>
        <td class="rest words">
          <a class="clamp" href={url`#/rooms/${trial.room}`}>
            {trial.goal}
          </a>
          <span class="clamp dim">{trial.reason}</span>
        </td>
        <Grades trials={[trial]} />
        <td>{trial.attempts}</td>
        <td>{compact(tokensOf(trial))}</td>
        <td>{duration(trial.seconds * 1000)}</td>
      </tr>
    ))}
  </Table>
);
