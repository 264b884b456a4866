// Draws a flow's steps and transitions as a graph.
import { Graph, layout, type Point } from "@dagrejs/dagre";
import { useId, useMemo } from "preact/hooks";
import type { Flow, Step } from "../api/protocol";

const END_STEPS = ["done", "failed"];
const FAILURE_SIGNALS = ["reject", "error", "stall"];
const LETTER_WIDTH = 6.6;

type MemberNames = Record<string, { name: string }>;

interface Props {
  flow: Flow;
  members: MemberNames;
  /** The steps to highlight. */
  activeSteps?: string[];
}

export function FlowDiagram({ flow, members, activeSteps = [] }: Props) {
  // Layout is slow, and a running room gets new `members` objects several times a second.
  const names = Object.values(members)
    .map((member) => member.name)
    .join();
  const graph = useMemo(() => layOut(flow, members), [flow, names]);
  const position = activeSteps.length ? `, now at ${activeSteps.join(" and ")}` : "";
  const arrowId = useId();
  const { width = 0, height = 0 } = graph.graph();
  return (
    <svg class="diagram" viewBox={`0 0 ${width} ${height}`} width={width} role="img">
      <title>{`The flow ${flow.name}${position}`}</title>
      <marker
        id={arrowId}
        viewBox="0 0 8 8"
        refX="7"
        refY="4"
        markerWidth="6"
        markerHeight="6"
        orient="auto"
      >
        <path d="M0 0L8 4L0 8z" />
      </marker>
      {graph.edges().map((ends) => {
        const { points, x, y, signals } = graph.edge(ends);
        const isFailure = signals.every((signal: string) => FAILURE_SIGNALS.includes(signal));
        return (
          <g key={`${ends.v} ${ends.w}`} class={`edge ${isFailure ? "failure" : ""}`}>
            <path d={smoothPath(points)} marker-end={`url(#${arrowId})`} />
            <text x={x} y={y}>
              {signals.join(", ")}
            </text>
          </g>
        );
      })}
      {graph.nodes().map((id) => {
        const { x, y, width, height, name, caption, selfLoop } = graph.node(id);
        const lines = [caption, selfLoop].filter(Boolean);
        const top = y - height / 2;
        return (
          <g
            key={id}
            class={`node ${END_STEPS.includes(name) ? name : ""} ${activeSteps.includes(name) ? "active" : ""}`}
          >
            <rect
              x={x - width / 2}
              y={top}
              width={width}
              height={height}
              rx={lines.length ? 9 : 15}
            />
            <text x={x} y={top + 15} class="name">
              {truncate(name)}
            </text>
            {lines.map((line, n) => (
              <text key={line} x={x} y={top + 31 + 15 * n}>
                {line}
              </text>
            ))}
          </g>
        );
      })}
    </svg>
  );
}

function layOut(flow: Flow, members: MemberNames) {
  const graph = new Graph().setGraph({
    nodesep: 18,
    edgesep: 14,
    ranksep: 40,
    marginx: 6,
    marginy: 6,
  });
  const ids = new Map([...Object.keys(flow.steps), ...END_STEPS].map((name, n) => [name, `n${n}`]));
  const addNode = (name: string, caption = "", selfLoop = "") => {
    const letters = Math.max(truncate(name).length * 1.15, caption.length, selfLoop.length, 6);
    const width = letters * LETTER_WIDTH + 20;
    const height = 30 + 15 * [caption, selfLoop].filter(Boolean).length;
    graph.setNode(ids.get(name) ?? "", { name, caption, selfLoop, width, height });
  };
  for (const [name, step] of Object.entries(flow.steps)) {
    const caption = describeSpeakers(step, members);
    const edges = edgesFrom(flow, name, step);
    const selfLoop = edges.get(name)?.join(", ");
    addNode(name, truncate(caption), selfLoop && `↻ ${selfLoop}`);
    for (const [target, signals] of [...edges].filter(([target]) => target !== name)) {
      if (END_STEPS.includes(target)) addNode(target);
      const label = {
        signals,
        width: signals.join(", ").length * LETTER_WIDTH,
        height: 12,
        labelpos: "c",
      };
      graph.setEdge(ids.get(name) ?? "", ids.get(target) ?? "", label);
    }
  }
  layout(graph);
  return graph;
}

/** Group a step's signals by target. A finished task leads back to the step that assigned it. */
export function edgesFrom(flow: Flow, name: string, step: Step) {
  const assigner = findAssigningSteps(flow).get(name);
  const edges = new Map<string, string[]>();
  for (const [signal, target] of transitionsOf(step)) {
    const [to, label] = target === "done" && assigner ? [assigner, "result"] : [target, signal];
    edges.set(to, [...new Set([...(edges.get(to) ?? []), label])]);
  }
  return edges;
}

/** Map each step to the step that assigns its task, or to "" if it works on the goal itself. */
function findAssigningSteps(flow: Flow) {
  const assigners = new Map([[flow.start, ""]]);
  for (const [name, assigner] of assigners) {
    const step = flow.steps[name];
    for (const [signal, target] of step ? transitionsOf(step) : []) {
      if (!assigners.has(target))
        assigners.set(target, ["assign", "branch"].includes(signal) ? name : assigner);
    }
  }
  return assigners;
}

export function describeSpeakers(step: Step, members: MemberNames) {
  if (step.kind === "split") return `pick: ${step.pick}`;
  if (!step.speakers.length) return step.bids ? "best bid" : "any member";
  return step.speakers.map((handle) => members[handle]?.name ?? handle).join(", ");
}

const transitionsOf = (step: Step) => [
  ...Object.entries(step.on),
  ...step.choices.map((choice) => ["say", choice] as const),
  ...step.branches.map((branch) => ["branch", branch] as const),
];

/** Return an SVG path along the points, with rounded corners. */
function smoothPath([first, ...rest]: Point[]) {
  const bends = rest.map((point, n) => {
    const next = rest[n + 1];
    return next
      ? `Q${point.x} ${point.y} ${(point.x + next.x) / 2} ${(point.y + next.y) / 2}`
      : `L${point.x} ${point.y}`;
  });
  return `M${first?.x} ${first?.y}${bends.join("")}`;
}

const truncate = (text: string) => (text.length > 24 ? `${text.slice(0, 23)}…` : text);
