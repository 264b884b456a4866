// A draft at the gate: held, rejected, passed, or delivered as the answer.
import { diffWordsWithSpace } from "diff";
import {
  BadgeCheck,
  CircleCheck,
  CircleHelp,
  CircleX,
  Download,
  TriangleAlert,
} from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import type { Completion, Judged, Receipt } from "../../api/protocol";
import { Files, save } from "../../components/FileList";
import { Code, Writing } from "../../components/Markdown";
import { Badge } from "../../components/Page";
import { json } from "../../format";
import { useRestored, useRoom } from "../RoomContext";
import type { Draft } from "../transcript";

export const EVIDENCE: Record<Judged["kind"], string> = {
  executed: "It was run, and did what was required.",
  rule: "It meets a fixed rule.",
  grounded: "Its citations and figures hold against what was retrieved.",
  judged: "A model or an agent gave its opinion.",
  approved: "A person approved it.",
};

export function DraftLabel({ draft: { fact, rejected, passed, delivery } }: { draft: Draft }) {
  const { state } = useRoom();
  const name = `${fact.task && `task ${fact.task}: `}${fact.message ? "message" : "draft"} ${fact.draft}`;
  if (rejected) return <Badge tone="bad">{name} rejected</Badge>;
  if (delivery) return <Badge>{name}</Badge>;
  if (state.isOver && !passed) return <Badge>{name}, not used</Badge>;
  return passed ? (
    <Badge tone="good">{name} passed</Badge>
  ) : (
    <Badge tone="warn">{name}, not yet passed</Badge>
  );
}

export function DraftCard({
  draft: { fact, verdicts, rejected, next, delivery },
}: {
  draft: Draft;
}) {
  const { id } = useRoom();
  const [comparing, setComparing] = useState(false);
  const result = useRestored(Boolean(delivery));
  const { text, data, artifacts } =
    result?.status === "delivered" ? { ...result, text: result.answer ?? "" } : fact.content;
  const unexplained = rejected && !verdicts.some((verdict) => verdict.outcome === "reject");
  return (
    <div
      class={`card draft ${rejected ? "rejected" : ""} ${delivery ? "answer" : ""} ${delivery?.receipt ? "checked" : ""}`}
    >
      {delivery && <Assurance receipt={delivery.receipt} />}
      <div class="content">
        {comparing && next ? (
          <Difference from={fact.content} to={next.content} />
        ) : data !== null && isSame(text, data) ? null : (
          <Writing text={text} />
        )}
        {data !== null && !comparing && <Code text={json(data)} language="json" />}
        <Files room={id} files={artifacts} />
      </div>
      {(verdicts.length > 0 || rejected) && (
        <footer>
          {verdicts.map((verdict, n) => (
            <Verdict key={`${verdict.work} ${n}`} verdict={verdict} />
          ))}
          {delivery?.receipt?.unseen?.map((note) => (
            <p key={note} class="verdict warn">
              <TriangleAlert /> Not seen by {note}
            </p>
          ))}
          {unexplained && (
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

function Assurance({ receipt }: { receipt: Receipt | null }) {
  if (!receipt)
    return (
      <header class="row">
        <TriangleAlert /> <b>Answer, not checked</b>
      </header>
    );
  return (
    <header class="row">
      <BadgeCheck size={20} />
      <b>Checked answer</b>
      {[...new Set(receipt.verdicts.map((verdict) => verdict.kind))].map((kind) => (
        <Badge key={kind} tone="good" title={EVIDENCE[kind]}>
          {kind}
        </Badge>
      ))}
      {receipt.verdicts.some((verdict) => verdict.same_model) && (
        <Badge tone="warn" title="The model that wrote this answer also judged it.">
          same model
        </Badge>
      )}
      <span class="grow" />
      <button type="button" onClick={() => save(`receipt-${receipt.room}.json`, json(receipt))}>
        <Download /> <span class="wide">Receipt</span>
      </button>
    </header>
  );
}

const OUTCOMES = {
  pass: [CircleCheck, "good", "passed"],
  reject: [CircleX, "bad", "rejected"],
  inconclusive: [CircleHelp, "warn", "inconclusive"],
} as const;

function Verdict({ verdict }: { verdict: Judged }) {
  const [Icon, tone, word] = OUTCOMES[verdict.outcome];
  const how = [
    verdict.kind,
    verdict.sandbox && `in ${verdict.sandbox}`,
    `by ${verdict.kind === "approved" ? verdict.owner : (verdict.model ?? verdict.validator)}`,
    verdict.same_model && "same model",
  ];
  return (
    <div class={`verdict ${tone}`}>
      <Icon />
      <div>
        <b>
          {verdict.check}: {word}
        </b>{" "}
        <span class="dim">{how.filter(Boolean).join(", ")}</span>
        <p>{[verdict.reason, verdict.suggestion].filter(Boolean).join("\n")}</p>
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

function Difference({ from, to }: { from: Completion; to: Completion }) {
  const parts = useMemo(
    () => diffWordsWithSpace(whole(from), whole(to), { timeout: 500 }),
    [from, to],
  );
  if (!parts) return <p class="dim">The two drafts differ too much to be compared.</p>;
  return (
    <pre class="output difference">
      {parts.map(({ added, removed, value }) =>
        added ? <ins>{value}</ins> : removed ? <del>{value}</del> : value,
      )}
    </pre>
  );
}

function whole({ text, data, artifacts }: Completion) {
  const files = artifacts.map((file) => `${file.name} (${file.digest.slice(0, 8)})`);
  return [text, data === null || isSame(text, data) ? "" : json(data), ...files]
    .filter(Boolean)
    .join("\n\n");
}

/** A typed answer's text is its data again. */
function isSame(text: string, data: unknown) {
  try {
    return json(JSON.parse(text)) === json(data);
  } catch {
    return false;
  }
}
