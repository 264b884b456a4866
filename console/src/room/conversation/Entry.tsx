// One thing in a conversation.
import { ArrowRight, Brain, DoorOpen } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { url } from "../../api/client";
import { Files } from "../../components/FileList";
import { Code, Markdown, Writing } from "../../components/Markdown";
import { Avatar, Badge, type Parent, Problem, StatusBadge, Time } from "../../components/Page";
import { Response } from "../../components/QuestionForm";
import { json, plural } from "../../format";
import { useMe } from "../../hooks/usePolled";
import { InRoom, useRestored, useRoom, useView } from "../RoomContext";
import type { Job } from "../state";
import { filesOf, type Item, type Message, type Note, type Steps } from "../transcript";
import { useLog } from "../useRoomData";
import { Conversation } from "./Conversation";
import { DraftCard, DraftLabel } from "./DraftCard";

export const Entry = ({ item, marked }: { item: Item; marked: boolean }) => (
  <div class={`entry ${marked ? "marked" : ""}`} data-seq={item.seq}>
    <Body item={item} />
  </div>
);

function Body({ item }: { item: Item }) {
  const { id, state, live } = useRoom();
  const waits =
    item.type === "question" && item.open && state.isOpen && state.jobs.has(item.fact.work);
  const asked = useRestored(waits)?.questions;
  switch (item.type) {
    case "message":
      return <Said item={item} />;
    case "note":
      return <Remark item={item} />;
    case "steps":
      return <Workings item={item} />;
    case "draft":
      return (
        <Speech who={item.who} at={item} label={<DraftLabel draft={item} />}>
          <DraftCard draft={item} />
        </Speech>
      );
    case "question":
      return (
        <Speech
          who={item.who}
          at={item}
          label={
            <Badge tone={waits ? "warn" : "plain"}>
              {item.fact.approvers ? "needs approval" : "question"}
            </Badge>
          }
        >
          <div class={`card ${waits ? "asking" : ""}`}>
            <Response
              room={id}
              asker={state.asker}
              open={live && waits && !state.paused}
              question={{
                ...item.fact,
                ...asked?.find(({ number }) => number === item.fact.question),
                number: item.fact.question,
                member: item.who,
                approved_by: item.approvedBy,
              }}
            />
          </div>
        </Speech>
      );
    case "child":
      return (
        <Fold
          title={
            <>
              <DoorOpen /> {state.nameOf(item.who)} opened a child room
            </>
          }
        >
          <ChildRoom id={item.room} />
        </Fold>
      );
  }
}

function Speech({
  who,
  at,
  label,
  children,
}: Parent & { who: string; at?: Item; label: ComponentChildren }) {
  const { id, state } = useRoom();
  const onHub = useMe() !== null;
  return (
    <article class="speech">
      <Avatar name={state.nameOf(who)} />
      <div>
        <header>
          <bdi class="who">{state.nameOf(who)}</bdi>
          {label}
          {at && (
            <a class="dim" href={onHub ? url`#/rooms/${id}/${at.seq}` : undefined}>
              <Time at={at.time} />
            </a>
          )}
        </header>
        {children}
      </div>
    </article>
  );
}

function Said({ item }: { item: Message }) {
  const { id, state } = useRoom();
  const label = (
    <>
      {item.to && (
        <span class="dim row">
          <ArrowRight /> <bdi>{state.nameOf(item.to)}</bdi>
        </span>
      )}
      {item.label && <Badge tone="info">{item.label}</Badge>}
    </>
  );
  return (
    <Speech who={item.who} at={item} label={label}>
      <Markdown text={item.text} />
      {item.inputs
        ?.filter((input) => input.text !== null)
        .map((input) => (
          <Fold
            key={input.name}
            title={`${input.hidden ? "Hidden input" : "Input"}: ${input.name}`}
          >
            <Code text={input.text ?? ""} />
          </Fold>
        ))}
      <Files room={id} files={filesOf(item.inputs ?? [])} />
    </Speech>
  );
}

function Remark({ item }: { item: Note }) {
  const { state } = useRoom();
  return (
    <p class={`note ${item.tone}`}>
      <b>
        {item.who !== "hub" && <bdi>{state.nameOf(item.who)} </bdi>}
        {item.text}
      </b>{" "}
      {item.detail}
    </p>
  );
}

/** What is folded away is not drawn until it is opened. */
function Fold({ title, children }: Parent & { title: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {open && <div>{children}</div>}
    </details>
  );
}

function Workings({ item: { who, steps } }: { item: Steps }) {
  const { state } = useRoom();
  const thoughts = steps.filter((step) => step.kind === "thought").length;
  const tools = new Set(
    steps.flatMap((step) => (step.kind === "acted" ? step.body.intent.tool : [])),
  );
  const parts = [
    thoughts && `had ${plural(thoughts, "thought")}`,
    tools.size && `used ${[...tools].join(", ")}`,
    steps.some((step) => step.kind === "scouted") && "searched for agents",
  ];
  return (
    <Fold
      title={
        <>
          <Brain /> {state.nameOf(who)} {parts.filter(Boolean).join(" and ")}
        </>
      }
    >
      {steps.map((step) => (
        <Working key={step.seq} step={step} />
      ))}
    </Fold>
  );
}

function Working({ step: { kind, body } }: { step: Steps["steps"][number] }) {
  const { id } = useRoom();
  switch (kind) {
    case "thought":
      return <Markdown text={body.text} />;
    case "acted":
      return <Code text={`${body.intent.tool} ${json(body.intent.arguments)}`} language="json" />;
    case "observed": {
      const { text, sources, artifacts, failed } = body.observation;
      const all = [text, ...sources.map((source) => `[${source.name}]\n${source.text}`)];
      return (
        <>
          <pre class={`output ${failed ? "bad" : ""}`}>{all.filter(Boolean).join("\n\n")}</pre>
          <Files room={id} files={artifacts} />
        </>
      );
    }
    case "scouted":
      return (
        <p>
          “{body.query}” found{" "}
          {body.found.map((one) => `${one.handle} (${one.fit.toFixed(2)})`).join(", ") || "nobody"}.
        </p>
      );
  }
}

function ChildRoom({ id }: { id: string }) {
  const { live } = useRoom();
  const log = useLog(id);
  const view = useView(id, log.events, live);
  const onHub = useMe() !== null;
  if (!log.events.length) return <Problem error={log.error} />;
  return (
    <InRoom.Provider value={view}>
      <div class="card child">
        <header class="row">
          <b class="grow clip">{view.state.charter?.team}</b>
          <StatusBadge status={view.state.status} paused={view.state.paused} />
          {onHub && <a href={url`#/rooms/${id}`}>Open by itself</a>}
        </header>
        <Conversation writing={log.writing} />
      </div>
    </InRoom.Provider>
  );
}

export const doing = (job: Job) =>
  ({ check: `checking: ${job.check}`, poll: "deciding", task: "working", turn: "working" })[
    job.duty
  ];

/** What goes on that the log does not hold yet. */
export function Activity({ writing }: { writing?: Map<string, string> }) {
  const { state } = useRoom();
  const silent = state.working.filter((job) => !writing?.has(job.to));
  return (
    <div class="entry activity">
      {[...(writing ?? [])].map(([who, text]) => (
        <Speech key={who} who={who} label={<Badge tone="info">writing, not yet checked</Badge>}>
          <div class="card streaming">
            <Writing text={text} />
          </div>
        </Speech>
      ))}
      <p class="note" role="status">
        {silent.length > 0 && <span class="pulse" />}
        {silent.map((job) => `${state.nameOf(job.to)} is ${doing(job)}`).join(" · ")}
      </p>
    </div>
  );
}
