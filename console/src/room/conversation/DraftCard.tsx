// Shows a draft with its verdicts, whether it is waiting, rejected, passed or delivered.
import { CircleCheck, CircleHelp, CircleX, TriangleAlert } from "lucide-preact";
import { useState } from "preact/hooks";
import { parseJson } from "../../api/json";
import type { CommandRun, Completion, Judged } from "../../api/protocol";
import { Badge } from "../../components/Badge";
import { CertificateLine } from "../../components/CertificateLine";
import { FileList } from "../../components/FileList";
import { Code } from "../../components/Markdown";
import { Text } from "../../components/Text";
import { TextDiff } from "../../components/TextDiff";
import { formatJson } from "../../format";
import { isFinal, useRestoredResult, useRoom } from "../RoomContext";
import type { DraftItem } from "../transcript";
import { AnswerHeader } from "./AnswerHeader";

export function DraftLabel({
  draft: { drafted, adopted, rejected, passed, delivery },
}: {
  draft: DraftItem;
}) {
  const { view } = useRoom();
  const task = drafted.task ? `task ${drafted.task}: ` : "";
  const source = adopted ? `, which is draft ${adopted.drafted.draft}` : "";
  const name = `${task}${drafted.message ? "message" : "draft"} ${drafted.draft}${source}`;
  if (rejected) return <Badge tone="bad">{name} rejected</Badge>;
  if (delivery) return <Badge>{name}</Badge>;
  if (isFinal(view) && !passed) return <Badge>{name}, not used</Badge>;
  if (passed) return <Badge tone="good">{name} passed</Badge>;
  return <Badge tone="warn">{name}, not yet passed</Badge>;
}

export function DraftCard({
  draft: { drafted, verdicts: ownVerdicts, adopted, rejected, next, delivery },
}: {
  draft: DraftItem;
}) {
  const { id } = useRoom();
  const isRepeated = (earlier: Judged) => ownVerdicts.some((own) => own.check === earlier.check);
  // The checks that a winning draft has passed are not run again. A task's are other checks.
  const earlier = drafted.work === null ? (adopted?.verdicts ?? []) : [];
  const verdicts = [...earlier.filter((verdict) => !isRepeated(verdict)), ...ownVerdicts];
  const [comparing, setComparing] = useState(false);
  const result = useRestoredResult(Boolean(delivery));
  const content =
    result?.status === "delivered" ? { ...result, text: result.answer ?? "" } : drafted.content;
  const isRejectedWithoutVerdict =
    rejected && !verdicts.some((verdict) => verdict.outcome === "reject");
  return (
    <div
      class={`card draft ${rejected ? "rejected" : ""} ${delivery ? "answer" : ""} ${delivery?.receipt ? "checked" : ""}`}
    >
      {delivery && (
        <AnswerHeader text={content.text} signed={drafted.content} receipt={delivery.receipt} />
      )}
      <div class="content">
        {comparing && next ? (
          <TextDiff from={toComparableText(drafted.content)} to={toComparableText(next.content)} />
        ) : (
          <DraftContent text={content.text} data={content.data} />
        )}
        <FileList room={id} files={content.artifacts} />
      </div>
      {(verdicts.length > 0 || rejected) && (
        <footer>
          {verdicts.map((verdict, n) => (
            <Verdict key={`${verdict.work} ${n}`} verdict={verdict} />
          ))}
          {delivery?.receipt?.certificate && (
            <CertificateLine certificate={delivery.receipt.certificate} />
          )}
          {delivery?.receipt?.unseen?.map((note) => (
            <p key={note} class="verdict warn">
              <TriangleAlert /> Not seen by {note}
            </p>
          ))}
          {isRejectedWithoutVerdict && (
            <p class="verdict bad">
              <CircleX /> {rejected.feedback}
            </p>
          )}
          {next && (
            <button
              type="button"
              class="quiet"
              aria-expanded={comparing}
              onClick={() => setComparing(!comparing)}
            >
              {comparing ? "Show this draft" : `Show what changed in draft ${next.draft}`}
            </button>
          )}
        </footer>
      )}
    </div>
  );
}

function DraftContent({ text, data }: Pick<Completion, "text" | "data">) {
  if (data === null) return <Text text={text} />;
  if (isJsonOf(text, data)) return <Code text={text} language="json" />;
  return (
    <>
      <Text text={text} />
      <Code text={formatJson(data)} language="json" />
    </>
  );
}

const OUTCOMES = {
  pass: [CircleCheck, "good", "passed"],
  reject: [CircleX, "bad", "rejected"],
  inconclusive: [CircleHelp, "warn", "inconclusive"],
} as const;

function Verdict({ verdict }: { verdict: Judged }) {
  const [Icon, tone, word] = OUTCOMES[verdict.outcome];
  const provenance = [
    verdict.kind,
    verdict.sandbox && `in ${verdict.sandbox}`,
    `by ${verdict.kind === "approved" ? verdict.owner : (verdict.model ?? verdict.validator)}`,
    verdict.same_model && "same model",
    typeof verdict.score === "number" && `score ${verdict.score}`,
  ];
  return (
    <div class={`verdict ${tone}`}>
      <Icon />
      <div>
        <b>
          {verdict.check}: {verdict.abstained ? "abstained" : word}
        </b>{" "}
        <span class="dim">{provenance.filter(Boolean).join(", ")}</span>
        <p>{[verdict.reason, verdict.suggestion].filter(Boolean).join("\n")}</p>
        {verdict.ran && <TestResults ran={verdict.ran} />}
        {verdict.unseen?.length ? <p>Not seen: {verdict.unseen.join("; ")}</p> : null}
        {verdict.evidence && (
          <details open={verdict.outcome === "reject" && verdict.evidence.length < 600}>
            <summary>Evidence</summary>
            <pre class="output">{verdict.evidence}</pre>
          </details>
        )}
      </div>
    </div>
  );
}

function TestResults({ ran: { command, fixed, still_failing } }: { ran: CommandRun }) {
  const lists = [
    ["Failed before, and pass now", fixed],
    ["Failed before, and still fail", still_failing],
  ] as const;
  return (
    <>
      <p>
        Ran: <code>{command}</code>
      </p>
      {lists.map(
        ([title, tests]) =>
          tests.length > 0 && (
            <p key={title}>
              {title}: <code>{tests.join(", ")}</code>
            </p>
          ),
      )}
    </>
  );
}

function toComparableText({ text, data, artifacts }: Completion) {
  const files = artifacts.map((file) => `${file.name} (${file.digest.slice(0, 8)})`);
  return [text, data === null || isJsonOf(text, data) ? "" : formatJson(data), ...files]
    .filter(Boolean)
    .join("\n\n");
}

/** Whether the text only repeats the data, as a typed answer's text does. */
function isJsonOf(text: string, data: unknown) {
  try {
    return formatJson(parseJson(text)) === formatJson(data);
  } catch {
    return false;
  }
}
