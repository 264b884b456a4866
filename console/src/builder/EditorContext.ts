// Gives the parts of the builder the one text that all of them show and change.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Charter, Forms, Mistake } from "../api/protocol";
import type { Path, TeamFile } from "./file/TeamFile";

export interface Editor {
  text: string;
  file: TeamFile;
  forms: Forms;
  mistakes: Mistake[];
  /** From the last text that had no mistake. */
  charter?: Charter;
  /** Change the file. Changes in a row with the same `undoAs` are undone as one. */
  edit<T>(change: (file: TeamFile) => T, undoAs?: string): T | undefined;
  /** The member or step that the inspector shows, or `["checks"]`, or none for the team. */
  selected: Path;
  select(path: Path): void;
}

export const EditorContext = createContext<Editor>(null as never);
export const useEditor = () => useContext(EditorContext);

export const startsWith = (path: Path, start: Path) =>
  start.every((key, depth) => String(path[depth]) === String(key));

export const mistakesIn = (mistakes: Mistake[], path: Path) =>
  mistakes.filter((mistake) => startsWith(mistake.where, path));

/** Return the part of the team that the inspector shows this place in. */
export function partAt(where: Path): Path {
  const [group = "", name] = where;
  if (group === "checks") return ["checks"];
  const isPart = ["agents", "reserves", "steps"].includes(String(group)) && name !== undefined;
  return isPart ? [group, String(name)] : [];
}
