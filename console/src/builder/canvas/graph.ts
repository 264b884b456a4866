// Works out the boxes and arrows that show a team file, and where they stand.
import { Graph, layout } from "@dagrejs/dagre";
import type { Charter, Forms } from "../../api/protocol";
import { describeSpeakers, edgesFrom } from "../../components/FlowDiagram";
import { readEntry } from "../file/entries";
import {
  DONE,
  EXITS,
  type Exit,
  FAILED,
  MEMBER_GROUPS,
  targetsOf,
  unusedName,
} from "../file/parts";
import { asList, type Path, type TeamFile, writtenOut } from "../file/TeamFile";

export interface Box {
  id: string;
  kind: "member" | "step" | "gate" | "failed";
  name: string;
  caption: string;
  /** Its checks, by the names that their verdicts have. */
  checks: string[];
  /** The part of the file that it stands for. A stock flow's steps stand for the team. */
  path: Path;
  isFirst?: boolean;
}

export interface Arrow {
  from: string;
  to: string;
  label: string;
  /** The key that it stands for, unless it is a stock flow's. */
  key?: Exit | "agent";
}

const WIDTH = 215;
const GAP = 24;
const LABELS: Record<Exit, string> = {
  on_pass: "pass",
  on_reject: "reject",
  on_error: "error",
  next: "next",
  parallel: "branch",
};

export const memberId = (name: string) => `member ${name}`;
export const stepId = (name: string) => `step ${name}`;

export function buildGraph(file: TeamFile, forms: Forms, charter?: Charter) {
  const taken: string[] = [];
  function checksAt(path: Path) {
    return asList(file.get(path)).map((entry) => {
      const { kind, options } = readEntry(entry, forms.checks);
      const validator = typeof options.validator === "string" ? options.validator : undefined;
      const name = unusedName(String(options.name ?? validator ?? kind), taken);
      taken.push(name);
      return name;
    });
  }
  const checks = file.get(["checks"]) === undefined ? ["judge"] : checksAt(["checks"]);
  const caption = checks.length ? "once it has passed" : "with no check";
  const gate: Box = {
    id: stepId(DONE),
    kind: "gate",
    name: "Answer",
    caption,
    checks,
    path: ["checks"],
  };

  const flow = file.keys(["steps"]).length ? ownFlow(file, checksAt) : stockFlow(charter);
  const boxes = [...members(file, forms), ...flow.boxes, gate];
  if (flow.arrows.some(({ to }) => to === stepId(FAILED))) {
    boxes.push({
      id: stepId(FAILED),
      kind: "failed",
      name: FAILED,
      caption: "",
      checks: [],
      path: [],
    });
  }
  const ids = new Set(boxes.map((box) => box.id));
  return { boxes, arrows: flow.arrows.filter(({ from, to }) => ids.has(from) && ids.has(to)) };
}

function members(file: TeamFile, forms: Forms) {
  return MEMBER_GROUPS.flatMap((group) =>
    file.keys([group]).map((name): Box => {
      const options = writtenOut(file.get([group, name]));
      const tools = asList(options.tools).map((tool) => readEntry(tool, forms.tools).kind);
      const notes = [
        group === "reserves" && "in reserve",
        options.human && "you",
        options.hub && `${options.hub}, on the hub`,
        ...asList(options.model),
        ...tools,
      ].filter(Boolean);
      const caption = notes.join(" · ") || String(options.description ?? "");
      return { id: memberId(name), kind: "member", name, caption, checks: [], path: [group, name] };
    }),
  );
}

function ownFlow(file: TeamFile, checksAt: (path: Path) => string[]) {
  const boxes: Box[] = [];
  const arrows: Arrow[] = [];
  for (const name of file.keys(["steps"])) {
    const path = ["steps", name];
    const { agent, parallel, pick } = file.options(path);
    const id = stepId(name);
    const caption = parallel ? `pick: ${pick ?? "all"}` : String(agent ?? "");
    const checks = checksAt([...path, "checks"]);
    boxes.push({ id, kind: "step", name, caption, checks, path, isFirst: !boxes.length });
    if (agent) arrows.push({ from: memberId(String(agent)), to: id, label: "", key: "agent" });
    for (const key of EXITS) {
      for (const target of targetsOf(file, name, key)) {
        arrows.push({ from: id, to: stepId(target), label: LABELS[key], key });
      }
    }
  }
  return { boxes, arrows };
}

/** Only the hub knows a stock flow's table. */
function stockFlow(charter?: Charter) {
  const boxes: Box[] = [];
  const arrows: Arrow[] = [];
  if (!charter || charter.flow.name === "graph") return { boxes, arrows };
  const { flow, members } = charter;
  for (const [name, step] of Object.entries(flow.steps)) {
    const id = stepId(name);
    const caption = describeSpeakers(step, members);
    boxes.push({
      id,
      kind: "step",
      name,
      caption,
      checks: [],
      path: [],
      isFirst: name === flow.start,
    });
    for (const handle of step.speakers) {
      arrows.push({ from: memberId(members[handle]?.name ?? ""), to: id, label: "" });
    }
    for (const [target, signals] of edgesFrom(flow, name, step)) {
      if (target !== name) arrows.push({ from: id, to: stepId(target), label: signals.join(", ") });
    }
  }
  return { boxes, arrows };
}

/** Put the steps from top to bottom, and the members in a column to their left. */
export function arrange(boxes: Box[], arrows: Arrow[]) {
  const heightOf = (box: Box) => 58 + 24 * box.checks.length;
  const graph = new Graph().setGraph({ nodesep: 60, ranksep: 64 });
  for (const box of boxes.filter(({ kind }) => kind !== "member")) {
    graph.setNode(box.id, { width: WIDTH, height: heightOf(box) });
  }
  for (const { from, to } of arrows) if (graph.hasNode(from)) graph.setEdge(from, to, {});
  layout(graph);

  const places = new Map<string, [number, number]>();
  let nextTop = 0;
  for (const box of boxes) {
    if (box.kind === "member") {
      const firstStep = arrows.find(({ from }) => from === box.id)?.to;
      const beside = firstStep ? graph.node(firstStep) : undefined;
      const top = Math.max(nextTop, beside ? beside.y - heightOf(box) / 2 : 0);
      places.set(box.id, [-WIDTH - 3 * GAP, top]);
      nextTop = top + heightOf(box) + GAP;
    } else {
      const { x, y, height } = graph.node(box.id);
      places.set(box.id, [x - WIDTH / 2, y - height / 2]);
    }
  }
  return places;
}
