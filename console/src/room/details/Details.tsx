// The panels beside a room's conversation.
import type { TaskView } from "../../api/protocol";
import { Badge, type Tone } from "../../components/Badge";
import { FlowDiagram } from "../../components/FlowDiagram";
import { formatJson } from "../../format";
import { useRoom } from "../RoomContext";
import { Branches } from "./Branches";
import { BudgetBars } from "./BudgetBars";
import { MemberList } from "./MemberList";
import { Panel } from "./Panel";
import { Timeline } from "./Timeline";

const TASK_TONES: Record<TaskView["status"], Tone> = {
  open: "plain",
  running: "info",
  done: "good",
  failed: "bad",
  cancelled: "plain",
};
const MAX_STATE_KEYS = 100;

export function Details() {
  const { view, content } = useRoom();
  const { charter } = content;
  if (!charter || !view.budget) return null;
  const tasks = [...content.tasks.keys()].filter((name) => Object.hasOwn(view.tasks, name));
  return (
    <aside class="details" aria-label="Details">
      <Branches />
      <Panel title="Members">
        <MemberList />
      </Panel>
      <Panel title={`Flow: ${charter.flow.name}`}>
        <FlowDiagram flow={charter.flow} members={view.members} activeSteps={view.steps} />
      </Panel>
      {tasks.length > 0 && (
        <Panel title="Tasks">
          {tasks.map((name) => (
            <Task key={name} name={name} />
          ))}
        </Panel>
      )}
      <Panel title="Timeline">
        <Timeline />
      </Panel>
      <Panel title="Budget">
        <BudgetBars budget={view.budget} />
      </Panel>
      {content.sharedState.size > 0 && (
        <Panel title="Shared state">
          {[...content.sharedState].slice(-MAX_STATE_KEYS).map(([key, value]) => (
            <div key={key}>
              <b>{key}</b>
              <pre class="output">{formatJson(value)}</pre>
            </div>
          ))}
        </Panel>
      )}
    </aside>
  );
}

function Task({ name }: { name: string }) {
  const { view, content, nameOf } = useRoom();
  const task = view.tasks[name];
  const assigned = content.tasks.get(name);
  if (!task || !assigned) return null;
  return (
    <div class="task">
      <div class="row">
        <b class="clip">{name}</b>
        <span class="dim grow clip">{task.to ? nameOf(task.to) : "open to bids"}</span>
        <Badge tone={TASK_TONES[task.status]}>{task.status}</Badge>
      </div>
      <p class="dim clip" title={assigned.text}>
        {assigned.after.length > 0 && `After ${assigned.after.join(", ")}: `}
        {assigned.text}
      </p>
    </div>
  );
}
