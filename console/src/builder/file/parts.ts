// Adds, renames, links and removes a team's members and steps, and keeps what names them in step.
import { asList, type Path, type TeamFile } from "./TeamFile";

export const DONE = "done";
export const FAILED = "failed";
export const MEMBER_GROUPS = ["agents", "reserves"];
export const EXITS = ["on_pass", "on_reject", "on_error", "next", "parallel"] as const;
export type Exit = (typeof EXITS)[number];

const takesSeveral = (exit: string) => exit === "next" || exit === "parallel";

export const targetsOf = (file: TeamFile, step: string, exit: Exit) =>
  asList(file.get(["steps", step, exit])).map(String);

export function unusedName(wanted: string, taken: string[]) {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted} ${number}`;
  return name;
}

export const memberNames = (file: TeamFile) => MEMBER_GROUPS.flatMap((group) => file.keys([group]));

export function addMember(file: TeamFile): Path {
  const path = ["agents", unusedName("member", memberNames(file))];
  file.set(path, null);
  return path;
}

/** Add a step at the flow's end, for a member that has none yet. The first replaces a stock flow. */
export function addStep(file: TeamFile): Path {
  const steps = file.keys(["steps"]);
  const name = unusedName("step", steps);
  const agents = file.keys(["agents"]);
  const busy = steps.map((step) => file.get(["steps", step, "agent"]));
  const agent = agents.find((each) => !busy.includes(each)) ?? agents[0];
  if (!steps.length) for (const key of ["flow", "pick", "quorum"]) file.remove([key]);
  const last = steps.findLast((step) => targetsOf(file, step, "on_pass").includes(DONE));
  if (last) file.set(["steps", last, "on_pass"], name);
  file.set(["steps", name], { agent, on_pass: DONE });
  return ["steps", name];
}

export function link(file: TeamFile, step: string, exit: Exit, target: string) {
  const targets = [...new Set([...targetsOf(file, step, exit), target])];
  file.set(["steps", step, exit], takesSeveral(exit) ? targets : target);
}

export function unlink(file: TeamFile, step: string, exit: Exit, target: string) {
  const others = targetsOf(file, step, exit).filter((each) => each !== target);
  file.set(["steps", step, exit], others.length ? others : undefined);
}

/** Rename a member, a step or an input. */
export function rename(file: TeamFile, group: string, from: string, to: string) {
  for (const path of referencesTo(file, group, from)) file.set(path, to);
  const goal = String(file.get(["goal"]));
  if (group === "inputs" && goal.includes(`{${from}}`)) {
    file.set(["goal"], goal.split(`{${from}}`).join(`{${to}}`));
  }
  file.renameKey([group], from, to);
}

/** Remove a member, a step or an input. What led to a step then leads to where that one did. */
export function remove(file: TeamFile, group: string, name: string) {
  if (group === "steps") {
    const [onward] = targetsOf(file, name, "on_pass");
    for (const step of file.keys(["steps"])) {
      for (const exit of EXITS.filter((exit) => targetsOf(file, step, exit).includes(name))) {
        if (exit === "on_pass" && onward) link(file, step, exit, onward);
        else unlink(file, step, exit, name);
      }
    }
  }
  file.remove([group, name]);
  if (group !== "agents" && !file.keys([group]).length) file.remove([group]);
  if (!file.keys(["steps"]).length && file.get(["flow"]) === "graph") file.remove(["flow"]);
}

function referencesTo(file: TeamFile, group: string, name: string) {
  const steps = file.keys(["steps"]).map((step): Path => ["steps", step]);
  const items = (path: Path): Path[] => {
    const value = file.get(path);
    return Array.isArray(value) ? value.map((_, position) => [...path, position]) : [path];
  };
  const checks = [[], ...steps].flatMap((owner) => items([...owner, "checks"]));
  const inChecks = (keys: string[]) =>
    checks
      .flatMap((check) => [
        check,
        ...Object.keys(file.options(check)).map((key) => [...check, key]),
      ])
      .flatMap((options) => keys.map((key) => [...options, key]));

  let places = [
    ["pick"],
    ...steps.map((step) => [...step, "agent"]),
    ...inChecks(["agent", "validator"]),
  ];
  if (group === "steps")
    places = steps.flatMap((step) => EXITS.flatMap((exit) => items([...step, exit])));
  if (group === "inputs") {
    const holders = file.keys(["inputs"]).map((input) => ["inputs", input, "holds_back"]);
    places = [...holders, ...inChecks(["input", "tests"])];
  }
  return places.filter((path) => String(file.get(path)) === name);
}
