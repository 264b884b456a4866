// The canvas: it draws the team file, and writes what is linked or removed there back to it.
import {
  Background,
  type Connection,
  Controls,
  type Edge,
  MarkerType,
  type NodeChangeset,
  ReactFlow,
  useEdgesState,
  useNodesInitialized,
  useReactFlow,
} from "@xyflow/react";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { mistakesIn, useEditor } from "../EditorContext";
import * as parts from "../file/parts";
import type { Path } from "../file/TeamFile";
import type { TrialProgress } from "../panels/Trial";
import type { Layout } from "../useWorkingCopy";
import { BoxNode, type BoxNodeType } from "./BoxNode";
import { type Arrow, arrange, buildGraph, memberId, stepId } from "./graph";

const NODE_TYPES = { box: BoxNode };
const FIT = { padding: 0.15, maxZoom: 1.1 };
const BACKWARD = ["reject", "error", "stall", "result"];

interface Props {
  layout: Layout;
  onLayout: (layout: Layout) => void;
  progress?: TrialProgress;
}

export function Canvas({ layout, onLayout, progress }: Props) {
  const { file, forms, charter, mistakes, edit, selected, select } = useEditor();
  const { boxes, arrows } = useMemo(() => buildGraph(file, forms, charter), [file, forms, charter]);
  const places = useMemo(() => arrange(boxes, arrows), [boxes, arrows]);
  const [sizes, setSizes] = useState(new Map<string, BoxNodeType["measured"]>());
  const [edges, setEdges, onEdgesChange] = useEdgesState<Edge>([]);
  useLayoutEffect(() => setEdges(arrows.map(toEdge)), [arrows]);

  const active = [
    ...(progress?.steps.map(stepId) ?? []),
    ...(progress?.members.map(memberId) ?? []),
  ];
  const nodes = boxes.map((box): BoxNodeType => {
    const [x = 0, y = 0] = layout[box.id] ?? places.get(box.id) ?? [];
    const isOwnPart = box.path.length > 0;
    return {
      id: box.id,
      type: "box",
      position: { x: Number(x), y: Number(y) },
      measured: sizes.get(box.id),
      selected: isOwnPart && box.path.join() === selected.join(),
      deletable: box.path.length === 2,
      connectable: isOwnPart || box.kind === "failed",
      ariaLabel: box.kind === "gate" ? "The answer's checks" : `${box.kind} ${box.name}`,
      data: {
        box,
        isActive: active.includes(box.id),
        mistake: isOwnPart ? mistakesIn(mistakes, box.path)[0]?.message : undefined,
        caught: progress?.caught ?? {},
      },
    };
  });

  function onNodesChange(changes: NodeChangeset<BoxNodeType>) {
    const moved: Layout = {};
    let chosen: Path | undefined;
    for (const change of changes) {
      if (change.type === "dimensions") {
        setSizes((old) => new Map(old).set(change.id, change.dimensions));
      } else if (change.type === "position" && change.position) {
        moved[change.id] = [Math.round(change.position.x), Math.round(change.position.y)];
      } else if (change.type === "select") {
        chosen = change.selected ? boxes.find(({ id }) => id === change.id)?.path : (chosen ?? []);
      }
    }
    if (chosen) select(chosen);
    if (Object.keys(moved).length) onLayout({ ...layout, ...moved });
  }

  function onConnect({ source, sourceHandle, target }: Connection) {
    const from = nameIn(source);
    const to = nameIn(target);
    edit((file) => {
      if (sourceHandle === "agent") file.set(["steps", to, "agent"], from);
      else parts.link(file, from, sourceHandle as parts.Exit, to);
    });
  }

  function onDelete(deleted: { nodes: BoxNodeType[]; edges: Edge[] }) {
    edit((file) => {
      for (const { data } of deleted.nodes)
        parts.remove(file, String(data.box.path[0]), data.box.name);
      // A removed box takes its arrows along, and `remove` has seen to those.
      for (const { source, target, data } of deleted.nodes.length ? [] : deleted.edges) {
        if (data?.key === "agent") file.remove(["steps", nameIn(target), "agent"]);
        else parts.unlink(file, nameIn(source), data?.key as parts.Exit, nameIn(target));
      }
    });
  }

  const canLink = ({ sourceHandle, target }: Connection | Edge) =>
    sourceHandle === "on_pass"
      ? target !== stepId(parts.FAILED)
      : target !== stepId(parts.DONE) &&
        (sourceHandle !== "agent" || target !== stepId(parts.FAILED));

  return (
    <ReactFlow
      aria-label="Canvas"
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_TYPES}
      onNodesChange={onNodesChange}
      onEdgesChange={onEdgesChange}
      onConnect={onConnect}
      onDelete={onDelete}
      onPaneClick={() => select([])}
      isValidConnection={canLink}
      deleteKeyCode={["Delete", "Backspace"]}
      connectionRadius={60}
      defaultMarkerColor={null}
      minZoom={0.3}
    >
      <Background gap={20} />
      <Controls showInteractive={false} fitViewOptions={FIT} />
      <KeepInView shape={boxes.map(({ id }) => id).join()} />
    </ReactFlow>
  );
}

/** Fit the canvas to the team whenever that gains or loses a box, or the window changes. */
function KeepInView({ shape }: { shape: string }) {
  const { fitView } = useReactFlow();
  const isMeasured = useNodesInitialized();
  useEffect(() => {
    if (!isMeasured) return;
    const fit = () => fitView(FIT);
    fit();
    addEventListener("resize", fit);
    return () => removeEventListener("resize", fit);
  }, [shape, isMeasured]);
  return null;
}

const nameIn = (id: string) => id.slice(id.indexOf(" ") + 1);

function toEdge({ from, to, label, key }: Arrow): Edge {
  const isMembers = !label;
  const isBackward = label.split(", ").every((signal) => BACKWARD.includes(signal));
  return {
    id: `${from} ${label} ${to}`,
    source: from,
    target: to,
    sourceHandle: isMembers ? "agent" : isBackward ? "on_reject" : "on_pass",
    targetHandle: isMembers ? "agent" : "in",
    type: isMembers ? "default" : "smoothstep",
    label,
    ariaLabel: `${nameIn(from)} ${isMembers ? "does" : `on ${label} leads to`} ${nameIn(to)}`,
    className: isMembers ? "does" : isBackward ? "backward" : "",
    markerEnd: isMembers ? undefined : { type: MarkerType.ArrowClosed },
    deletable: key !== undefined,
    focusable: key !== undefined,
    // The library writes `tabIndex`, which Preact does not put in the lower case that SVG needs.
    domAttributes: key ? { tabindex: 0 } : {},
    data: { key },
  };
}
