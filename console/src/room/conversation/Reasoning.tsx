// A member's thoughts, tool calls and searches, collapsed under a one-line summary.
import { Brain } from "lucide-preact";
import { FileList } from "../../components/FileList";
import { Code } from "../../components/Markdown";
import { Text } from "../../components/Text";
import { formatJson, pluralise } from "../../format";
import { useRoom } from "../RoomContext";
import type { ReasoningItem } from "../transcript";
import { Collapsible } from "./layout";

type Step = ReasoningItem["steps"][number];

export function Reasoning({ item: { actor, steps } }: { item: ReasoningItem }) {
  const title = (
    <>
      <Brain /> {useRoom().nameOf(actor)} {summarise(steps)}
    </>
  );
  return (
    <Collapsible title={title}>
      {steps.map((step) => (
        <ReasoningStep key={step.seq} step={step} />
      ))}
    </Collapsible>
  );
}

function summarise(steps: Step[]) {
  const thoughts = steps.filter((step) => step.kind === "thought").length;
  const tools = new Set(
    steps.flatMap((step) => (step.kind === "acted" ? step.body.intent.tool : [])),
  );
  const parts = [];
  if (thoughts) parts.push(`had ${pluralise(thoughts, "thought")}`);
  if (tools.size) parts.push(`used ${[...tools].join(", ")}`);
  if (steps.some((step) => step.kind === "scouted")) parts.push("searched for agents");
  return parts.join(" and ");
}

function ReasoningStep({ step: { kind, body } }: { step: Step }) {
  const { id } = useRoom();
  switch (kind) {
    case "thought":
      return <Text text={body.text} />;
    case "acted":
      return (
        <Code text={`${body.intent.tool} ${formatJson(body.intent.arguments)}`} language="json" />
      );
    case "observed": {
      const { text, sources, artifacts, failed } = body.observation;
      const parts = [text, ...sources.map((source) => `[${source.name}]\n${source.text}`)];
      return (
        <>
          <pre class={`output ${failed ? "bad" : ""}`}>{parts.filter(Boolean).join("\n\n")}</pre>
          <FileList room={id} files={artifacts} />
        </>
      );
    }
    case "scouted": {
      const found = body.found.map(({ handle, fit }) => `${handle} (${fit.toFixed(2)})`);
      return (
        <p>
          “{body.query}” found {found.join(", ") || "nobody"}.
        </p>
      );
    }
  }
}
