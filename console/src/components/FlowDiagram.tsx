// A flow's table, drawn.
import { Graph, layout, type Point } from "@dagrejs/dagre";
import { useId, useMemo } from "preact/hooks";
import type { Charter, Flow, Step } from "../api/protocol";

const ENDS = ["done", "failed"];
const SETBACKS = ["reject", "error", "stall"];
const LETTER = 6.6;

export function Diagram({ charter, lit = [] }: { charter: Charter; lit?: string[] }) {
  const graph = useMemo(() => arrange(charter), [charter]);
  const arrow = useId();
  const { width = 0, height = 0 } = graph.graph();
  return (
    <svg class="diagram" viewBox={`0 0 ${width} ${height}`} width={width} role="img">
      <title>{`The flow ${charter.flow.name}${lit.length ? `, now at ${lit.join(" and ")}` : ""}`}</title>
      <marker
        id={arrow}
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
        const setback = signals.every((signal: string) => SETBACKS.includes(signal));
        return (
          <g key={`${ends.v} ${ends.w}`} class={`edge ${setback ? "setback" : ""}`}>
            <path d={curve(points)} marker-end={`url(#${arrow})`} />
            <text x={x} y={y}>
              {signals.join(", ")}
            </text>
          </g>
        );
      })}
      {graph.nodes().map((id) => {
        const { x, y, width, height, name, who, again } = graph.node(id);
        const lines = [who, again].filter(Boolean);
        const top = y - height / 2;
        return (
          <g
            key={id}
            class={`node ${ENDS.includes(name) ? name : ""} ${lit.includes(name) ? "lit" : ""}`}
          >
            <rect
              x={x - width / 2}
              y={top}
              width={width}
              height={height}
              rx={lines.length ? 9 : 15}
            />
            <text x={x} y={top + 15} class="name">
              {short(name)}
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

function arrange({ flow, members }: Charter) {
  const graph = new Graph().setGraph({
    nodesep: 18,
    edgesep: 14,
    ranksep: 40,
    marginx: 6,
    marginy: 6,
  });
  const ids = new Map([...Object.keys(flow.steps), ...ENDS].map((name, n) => [name, `n${n}`]));
  const add = (name: string, who = "", again = "") => {
    const width = Math.max(short(name).length * 1.15, who.length, again.length, 6) * LETTER + 20;
    const height = 30 + 15 * [who, again].filter(Boolean).length;
    graph.setNode(ids.get(name) ?? "", { name, who, again, width, height });
  };
  for (const [name, step] of Object.entries(flow.steps)) {
    const names = step.speakers.map((handle) => members[handle]?.name ?? handle).join(", ");
    const who =
      step.kind === "split"
        ? `pick: ${step.pick}`
        : names || (step.bids ? "best bid" : "any member");
    const edges = edgesFrom(flow, name, step);
    const again = edges.get(name)?.join(", ");
    add(name, short(who), again && `↻ ${again}`);
    for (const [target, signals] of [...edges].filter(([target]) => target !== name)) {
      if (ENDS.includes(target)) add(target);
      const label = {
        signals,
        width: signals.join(", ").length * LETTER,
        height: 12,
        labelpos: "c",
      };
      graph.setEdge(ids.get(name) ?? "", ids.get(target) ?? "", label);
    }
  }
  layout(graph);
  return graph;
}

/** The signals that lead to each target. A task's result goes back to the step that set it. */
function edgesFrom(flow: Flow, name: string, step: Step) {
  const owner = ownersIn(flow).get(name);
  const edges = new Map<string, string[]>();
  for (const [signal, target] of exits(step)) {
    const [to, label] = target === "done" && owner ? [owner, "result"] : [target, signal];
    edges.set(to, [...new Set([...(edges.get(to) ?? []), label])]);
  }
  return edges;
}

function ownersIn(flow: Flow) {
  const owners = new Map([[flow.start, ""]]);
  for (const [name, owner] of owners) {
    const step = flow.steps[name];
    for (const [signal, target] of step ? exits(step) : []) {
      if (!owners.has(target))
        owners.set(target, ["assign", "branch"].includes(signal) ? name : owner);
    }
  }
  return owners;
}

const exits = (step: Step) => [
  ...Object.entries(step.on),
  ...step.choices.map((choice) => ["say", choice] as const),
  ...step.branches.map((branch) => ["branch", branch] as const),
];

function curve([first, ...rest]: Point[]) {
  const bends = rest.map((point, n) => {
    const next = rest[n + 1];
    return next
      ? `Q${point.x} ${point.y} ${(point.x + next.x) / 2} ${(point.y + next.y) / 2}`
      : `L${point.x} ${point.y}`;
  });
  return `M${first?.x} ${first?.y}${bends.join("")}`;
}

const short = (text: string) => (text.length > 24 ? `${text.slice(0, 23)}…` : text);
