// What stands beside the conversation.
import { url } from "../../api/client";
import type { Budget, Listing, Member } from "../../api/protocol";
import { Diagram } from "../../components/FlowDiagram";
import { Avatar, Badge, Meter, type Parent } from "../../components/Page";
import { type Cost, compact, cost, dollars, duration, json } from "../../format";
import { useMe, usePolled } from "../../hooks/usePolled";
import { doing } from "../conversation/Entry";
import { useRoom } from "../RoomContext";
import type { Span } from "../state";

const TASK_TONES = {
  open: "plain",
  running: "info",
  done: "good",
  failed: "bad",
  cancelled: "plain",
} as const;
const MOST_LISTED = 100;

export function Details() {
  const { state } = useRoom();
  if (!state.charter) return null;
  const members = [...state.members]
    .filter(([, member]) => member.seated)
    .sort(([, a], [, b]) => +b.speaks - +a.speaks);
  return (
    <aside class="details" aria-label="Details">
      <Panel title="Members">
        {members.map(([handle, member]) => (
          <Seat key={handle} handle={handle} member={member} />
        ))}
      </Panel>
      <Panel title={`Flow: ${state.charter.flow.name}`}>
        <Diagram charter={state.charter} lit={[...state.steps.values()]} />
      </Panel>
      {state.tasks.size > 0 && (
        <Panel title="Tasks">
          {[...state.tasks.values()].slice(-MOST_LISTED).map((task) => (
            <div key={task.task} class="task">
              <div class="row">
                <b class="clip">{task.task}</b>
                <span class="dim grow clip">
                  {task.to ? state.nameOf(task.to) : "open to bids"}
                </span>
                <Badge tone={TASK_TONES[task.status]}>{task.status}</Badge>
              </div>
              <p class="dim clip" title={task.text}>
                {task.after.length > 0 && `After ${task.after.join(", ")}: `}
                {task.text}
              </p>
            </div>
          ))}
        </Panel>
      )}
      <Panel title="Timeline">
        <Timeline />
      </Panel>
      <Panel title="Budget">
        <Spending budget={state.charter.budget} />
      </Panel>
      {state.shared.size > 0 && (
        <Panel title="Shared state">
          {[...state.shared].slice(-MOST_LISTED).map(([key, value]) => (
            <div key={key}>
              <b>{key}</b>
              <pre class="output">{json(value)}</pre>
            </div>
          ))}
        </Panel>
      )}
    </aside>
  );
}

const Panel = ({ title, children }: Parent & { title: string }) => (
  <details class="panel" open>
    <summary>{title}</summary>
    <div class="stack">{children}</div>
  </details>
);

function Seat({ handle, member }: { handle: string; member: Member }) {
  const { state, live } = useRoom();
  const onHub = useMe() && member.agent;
  const card = usePolled<Listing>(live && onHub ? url`/agents/${onHub}` : null).data;
  const job = state.working.find((job) => job.to === handle);
  const presence = job ? "online" : live && card ? (card.online ? "online" : "offline") : undefined;
  const part = member.person ? "person" : member.speaks ? "author" : "validator";
  const now = state.dismissed.has(handle) ? "removed" : job ? doing(job) : presence;
  return (
    <div class="row" title={member.description}>
      <Avatar name={member.name} presence={presence} />
      <div class="grow">
        <a class="who clip" href={onHub ? url`#/agents/${onHub}` : undefined}>
          {member.name}
        </a>
        <p class="dim clip">{[part, now].filter(Boolean).join(" · ")}</p>
      </div>
    </div>
  );
}

function Timeline() {
  const { state } = useRoom();
  const lanes = new Map<string, Span[]>();
  const going = state.working.map((job) => ({
    member: job.to,
    duty: job.duty,
    from: job.since ?? 0,
    to: state.time,
  }));
  for (const span of [...state.spans, ...going]) {
    if (!lanes.get(span.member)?.push(span)) lanes.set(span.member, [span]);
  }
  if (!lanes.size) return <p class="dim">Nobody has worked yet.</p>;
  const length = Math.max(state.time - state.opened, 1);
  const at = (time: number) => Math.round(((time - state.opened) / length) * 198);
  const bars = (spans: Span[]) =>
    new Set(
      spans.map(
        ({ from, to }) => `M${at(from)} 0h${Math.max(at(to) - at(from), 2)}v10H${at(from)}z`,
      ),
    );
  return (
    <div class="bars">
      {[...lanes].map(([member, spans]) => (
        <div key={member}>
          <span class="clip">{state.nameOf(member)}</span>
          <svg
            class={`lane ${spans[0]?.duty === "check" ? "good" : "info"}`}
            viewBox="0 0 200 10"
            preserveAspectRatio="none"
            role="img"
          >
            <title>{`${state.nameOf(member)} worked ${spans.length} times`}</title>
            <path d={[...bars(spans)].join("")} />
          </svg>
          <span class="dim">
            {duration(spans.reduce((all, span) => all + span.to - span.from, 0))}
          </span>
        </div>
      ))}
    </div>
  );
}

function Spending({ budget }: { budget: Budget }) {
  const { state } = useRoom();
  const limits = [
    ["Turns", state.turns, budget.turns, compact],
    ["Tokens", state.spent.tokens, budget.tokens, compact],
    ["Dollars", state.spent.usd, budget.usd, dollars],
    ["Time", state.elapsed, budget.seconds * 1000, duration],
  ] as const;
  const shares = (title: string, costs: [string, Cost][]) =>
    costs.length > 0 && (
      <>
        <h3>{title}</h3>
        {costs.map(([name, spent]) => (
          <Bar
            key={name}
            name={name}
            share={spent.tokens / state.spent.tokens}
            text={cost(spent)}
          />
        ))}
      </>
    );
  return (
    <div class="bars">
      {limits.map(([name, used, most, show]) => (
        <Bar key={name} name={name} share={used / most} text={`${show(used)} of ${show(most)}`} />
      ))}
      {shares(
        "By agent",
        [...state.byMember].map(([member, spent]) => [state.nameOf(member), spent]),
      )}
      {shares("By purpose", [...state.byPurpose])}
    </div>
  );
}

const Bar = ({ name, share, text }: { name: string; share: number; text: string }) => (
  <div>
    <span class="clip">{name}</span>
    <Meter share={share} />
    <span class="dim">{text}</span>
  </div>
);
