// The page that `moothall eval --html` writes: a report in which each case links to its room.
import { ArrowLeft } from "lucide-preact";
import { useState } from "preact/hooks";
import { url } from "../api/client";
import type { Comparison, EvalReport, Trial } from "../api/protocol";
import { Badge } from "../components/Badge";
import { ErrorMessage, Page } from "../components/Page";
import { Stat, Table } from "../components/values";
import {
  formatCount,
  formatDuration,
  formatJson,
  formatPercent,
  formatPrice,
  pluralise,
  tokensOf,
} from "../format";
import { useRoute } from "../hooks/useRoute";
import { RoomPage } from "../room/RoomPage";
import { IntervalPlot } from "./IntervalPlot";

const GRADE_TONES = { right: "good", wrong: "bad", withheld: "warn", unscored: "plain" } as const;
type Grade = keyof typeof GRADE_TONES;
const GRADES = Object.keys(GRADE_TONES) as Grade[];

const SIGNIFICANCE = 0.05;

const titleOf = ({ team, models }: EvalReport) => (models.length ? `${team} (${models})` : team);
const trialTokens = (trial: Trial) => tokensOf(trial.usage);
const formatPoints = (share: number) => `${share > 0 ? "+" : ""}${Math.round(share * 100)}`;

export function ReportPage({ report }: { report: EvalReport }) {
  const [page, room] = useRoute();
  const [gradeFilter, setGradeFilter] = useState<Grade>();
  const { comparison } = report;
  if (page === "rooms" && room) {
    const trials = [...report.trials, ...(comparison?.against.trials ?? [])];
    const trial = trials.find((each) => each.room === room);
    return (
      <div class="report-room">
        <a class="row" href="#/">
          <ArrowLeft /> The report
        </a>
        {trial && <TrialGrade trial={trial} />}
        <RoomPage key={room} id={room} />
      </div>
    );
  }
  return (
    <Page title="Eval" subtitle="Bars span 95% intervals. Each case opens its room.">
      <ReportSummary report={report} variant={comparison ? "First: " : ""} />
      {comparison && <ReportSummary report={comparison.against} variant="Second: " />}
      {comparison && <ComparisonSection comparison={comparison} />}
      <div class="row wrap">
        <h2 class="grow">Cases of {comparison ? "the first" : report.team}</h2>
        {GRADES.filter((grade) => report[grade]).map((grade) => (
          <button
            key={grade}
            type="button"
            aria-pressed={gradeFilter === grade}
            onClick={() => setGradeFilter(gradeFilter === grade ? undefined : grade)}
          >
            {report[grade]} {grade}
          </button>
        ))}
      </div>
      <CaseTable trials={report.trials.filter(({ grade }) => grade === (gradeFilter ?? grade))} />
    </Page>
  );
}

const TrialGrade = ({ trial: { id, grade, reason, expected } }: { trial: Trial }) => (
  <p class={`callout ${GRADE_TONES[grade]}`} role="note">
    <span class="clamp">
      <b>
        Case {id} is graded {grade}.
      </b>{" "}
      {reason}{" "}
      {expected !== null &&
        `Expected: ${typeof expected === "string" ? expected : formatJson(expected)}`}
    </span>
  </p>
);

function ReportSummary({ report, variant }: { report: EvalReport; variant: string }) {
  const unfinished = `${pluralise(report.unfinished, "case")} unfinished. ${report.problems}`;
  const replayed = report.usage.replayed?.calls ?? 0;
  return (
    <section class="card stack">
      <h2>
        {variant}
        {titleOf(report)}
      </h2>
      <ErrorMessage error={report.unfinished ? new Error(unfinished) : undefined} />
      {GRADES.filter((grade) => grade !== "unscored" || report.unscored).map((grade) => (
        <IntervalPlot
          key={grade}
          label={`${report[grade]} ${grade}`}
          estimate={report.shares[grade] as never}
          tone={GRADE_TONES[grade]}
        />
      ))}
      <div class="stats">
        <Stat label={report.repeats > 1 ? `cases, in ${report.repeats} repeats` : "cases"}>
          {report.cases}
        </Stat>
        <Stat label="tokens">{formatCount(tokensOf(report.usage))}</Stat>
        <Stat label="on coordination">{formatPercent(report.coordination)}</Stat>
        <Stat label="cost">{formatPrice([report.usage])}</Stat>
        <Stat label="calls replayed">
          {replayed} of {report.usage.calls}
        </Stat>
        <Stat label="a case">{formatDuration((report.seconds * 1000) / (report.cases || 1))}</Stat>
      </div>
      <CostChart trials={report.trials} />
    </section>
  );
}

/** One bar for each trial, by tokens, or by time if the team used no model. */
function CostChart({ trials }: { trials: Trial[] }) {
  const byTokens = trials.some(trialTokens);
  const measure = byTokens ? trialTokens : (trial: Trial) => trial.seconds * 1000;
  const format = byTokens ? (count: number) => `${formatCount(count)} tokens` : formatDuration;
  const sorted = [...trials].sort((one, other) => measure(one) - measure(other));
  const highest = sorted.map(measure).at(-1) ?? 0;
  return (
    <figure class="stack">
      <figcaption class="dim">Each case, from the cheapest up to {format(highest)}</figcaption>
      <div class="chart dense">
        {sorted.map((trial) => (
          <a
            key={trial.room}
            class={GRADE_TONES[trial.grade]}
            href={url`#/rooms/${trial.room}`}
            title={`${trial.id}: ${trial.grade}, ${format(measure(trial))}`}
            tabIndex={-1}
            style={{ height: `${(measure(trial) / (highest || 1)) * 100}%` }}
          >
            <span hidden>{trial.id}</span>
          </a>
        ))}
      </div>
    </figure>
  );
}

const GradeCell = ({ trials }: { trials: Trial[] }) => (
  <td>
    {trials.map(({ room, grade }) => (
      <a key={room} href={url`#/rooms/${room}`}>
        <Badge tone={GRADE_TONES[grade]}>{grade}</Badge>
      </a>
    ))}
  </td>
);

const formatChance = (chance: number) =>
  chance < 0.001 ? "p < 0.001" : `p = ${chance.toPrecision(2)}`;

function verdictOf({ chance, better, worse }: Comparison) {
  if (chance >= SIGNIFICANCE) return "The difference could be chance";
  return `The ${better > worse ? "first" : "second"} is better`;
}

const ComparisonSection = ({ comparison }: { comparison: Comparison }) => (
  <>
    <section class="card stack">
      <h2>{verdictOf(comparison)}</h2>
      <p class="dim">The first minus the second, in points:</p>
      {GRADES.slice(0, 3).map((grade) => (
        <IntervalPlot
          key={grade}
          label={grade}
          estimate={comparison.differences[grade] as never}
          tone={GRADE_TONES[grade]}
          range={[-1, 1]}
          baseline={0}
          format={formatPoints}
        />
      ))}
      <p class="dim">
        Of {pluralise(comparison.pairs, "case")}, the first is better on {comparison.better} and
        worse on {comparison.worse} (sign test: {formatChance(comparison.chance)}).
        {comparison.rescored > 0 && ` ${comparison.rescored} were not scored alike for both.`}
      </p>
    </section>
    {comparison.changes.length > 0 && (
      <Table columns={["Case", "Where they differ", "First", "Second"]}>
        {comparison.changes.map(({ id, goal, ours, theirs }) => (
          <tr key={id}>
            <td>{id}</td>
            <td class="fill wrap-text">
              <span class="clamp">{goal}</span>
            </td>
            <GradeCell trials={ours} />
            <GradeCell trials={theirs} />
          </tr>
        ))}
      </Table>
    )}
  </>
);

const CaseTable = ({ trials }: { trials: Trial[] }) => (
  <Table columns={["Case", "Goal", "Grade", "Drafts", "Tokens", "Time"]}>
    {trials.map((trial) => (
      <tr key={trial.room}>
        <td>{trial.id}</td>
        <td class="fill wrap-text">
          <a class="clamp" href={url`#/rooms/${trial.room}`}>
            {trial.goal}
          </a>
          <span class="clamp dim">{trial.reason}</span>
        </td>
        <GradeCell trials={[trial]} />
        <td>{trial.attempts}</td>
        <td>{formatCount(trialTokens(trial))}</td>
        <td>{formatDuration(trial.seconds * 1000)}</td>
      </tr>
    ))}
  </Table>
);
