// Holds the text that is being edited, with what can be undone. It outlasts its page.
import { useEffect, useState } from "preact/hooks";
import type { TeamSaved } from "../api/protocol";
import { useUser } from "../hooks/useUser";

export type Layout = TeamSaved["layout"];

export interface Content {
  text: string;
  layout: Layout;
}

export interface WorkingCopy extends Content {
  /** The newest saved version that the editor has seen, or 0 for a team that is not saved yet. */
  after: number;
  /** What it held when it was opened or last saved. */
  clean: Content;
  earlier: Content[];
  later: Content[];
  lastChange?: { undoAs?: string; time: number };
}

const MAX_UNDOS = 200;
/** Typing is undone as one change, back to the last pause that was this long. */
const UNDO_PAUSE_MS = 1500;
/** By user and team. They are held in memory alone, since a team may have hidden checks. */
const copies = new Map<string, WorkingCopy>();

export const hasChanges = ({ text, layout, clean }: WorkingCopy) =>
  text !== clean.text || JSON.stringify(layout) !== JSON.stringify(clean.layout);

export const openCopy = (content: Content, after: number): WorkingCopy => ({
  ...content,
  after,
  clean: content,
  earlier: [],
  later: [],
});

function warnIfUnsaved(event: Event) {
  if ([...copies.values()].some(hasChanges)) event.preventDefault();
}

export function useWorkingCopies() {
  const user = useUser()?.name;
  const [, redraw] = useState({});
  useEffect(() => addEventListener("beforeunload", warnIfUnsaved), []);

  const get = (team: string) => copies.get(`${user} ${team}`);
  function put(team: string, copy: WorkingCopy | undefined) {
    if (copy) copies.set(`${user} ${team}`, copy);
    else copies.delete(`${user} ${team}`);
    redraw({});
  }
  /** The old name keeps its copy for a moment, so that the editor stays until the address changes. */
  function move(from: string, to: string, copy: WorkingCopy) {
    put(to, copy);
    if (from !== to) addEventListener("hashchange", () => setTimeout(put, 0, from), { once: true });
  }
  function change(team: string, changes: Partial<Content>, undoAs?: string) {
    const copy = get(team) as WorkingCopy;
    const last = copy.lastChange;
    const goesOn = undoAs && undoAs === last?.undoAs && Date.now() - last.time < UNDO_PAUSE_MS;
    const earlier = goesOn ? copy.earlier : [...copy.earlier, contentOf(copy)].slice(-MAX_UNDOS);
    put(team, {
      ...copy,
      ...changes,
      earlier,
      later: [],
      lastChange: { undoAs, time: Date.now() },
    });
  }
  const step = (from: "earlier" | "later", to: "earlier" | "later") => (team: string) => {
    const copy = get(team) as WorkingCopy;
    const stacks = { [from]: copy[from].slice(0, -1), [to]: [...copy[to], contentOf(copy)] };
    put(team, { ...copy, ...copy[from].at(-1), ...stacks, lastChange: undefined });
  };
  return { get, put, move, change, undo: step("earlier", "later"), redo: step("later", "earlier") };
}

const contentOf = ({ text, layout }: Content) => ({ text, layout });

export type WorkingCopies = ReturnType<typeof useWorkingCopies>;
