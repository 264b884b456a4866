// The form for whichever part of the team is selected.
import { Plus } from "lucide-preact";
import { useEditor } from "../EditorContext";
import * as parts from "../file/parts";
import { type Path, writtenOut } from "../file/TeamFile";
import { EntryList, SingleEntry } from "./Entries";
import { Fields } from "./Fields";
import { PartHeading } from "./PartHeading";

export function Inspector() {
  const { file, selected, select } = useEditor();
  const named = (group: string, noun: string) =>
    file.keys([group]).map((name) => ({ path: [group, name], title: `${noun}: ${name}` }));
  const all = [
    { path: [], title: "The team, its budget and inputs" },
    { path: ["checks"], title: "The answer's checks" },
    ...named("agents", "Member"),
    ...named("reserves", "Reserve"),
    ...named("steps", "Step"),
  ];
  const position = Math.max(
    all.findIndex(({ path }) => path.join() === selected.join()),
    0,
  );
  return (
    <div class="stack inspector">
      <select
        aria-label="Part to edit"
        value={position}
        onChange={(event) => select(all[event.currentTarget.selectedIndex]?.path ?? [])}
      >
        {all.map(({ title }, n) => (
          <option key={title} value={n}>
            {title}
          </option>
        ))}
      </select>
      {/* Renaming a part keeps its position, and so the focus in its form. */}
      <Part key={`${position} of ${all.length}`} path={all[position]?.path ?? []} />
    </div>
  );
}

function Part({ path: [group, name] }: { path: Path }) {
  const { forms } = useEditor();
  if (group === undefined) return <Team />;
  if (group === "checks") {
    return (
      <EntryList path={["checks"]} kinds={forms.checks} noun="check" byDefault={["a judge"]} />
    );
  }
  if (group === "steps") return <Step name={String(name)} />;
  return <Member group={String(group)} name={String(name)} />;
}

function Team() {
  const { file, forms, edit } = useEditor();
  const inputs = file.keys(["inputs"]);
  const addInput = () =>
    edit((file) => file.set(["inputs", parts.unusedName("input", inputs)], null));
  return (
    <>
      <Fields
        form={forms.team}
        path={[]}
        values={file.options([])}
        shown={2}
        nested={["agents", "reserves", "steps", "checks", "budget", "inputs"]}
        choices={{ pick: { enum: ["first", "vote", ...file.keys(["agents"])] } }}
        set={(file, key, value) => file.set([key], value)}
      />
      <h2>Budget</h2>
      <Fields
        form={forms.budget}
        path={["budget"]}
        values={file.options(["budget"])}
        shown={4}
        set={(file, key, value) => file.set(["budget", key], value)}
      />
      <h2>Inputs</h2>
      {inputs.map((name, position) => (
        <fieldset
          key={`${position} of ${inputs.length}`}
          class="card stack"
          aria-label={`Input ${name}`}
        >
          <PartHeading group="inputs" name={name} noun="input" />
          <Fields
            form={forms.input}
            path={["inputs", name]}
            values={writtenOut(file.get(["inputs", name]))}
            shown={1}
            choices={{ holds_back: { enum: inputs } }}
            set={(file, key, value) => file.set(["inputs", name, key], value)}
          />
        </fieldset>
      ))}
      <button type="button" onClick={addInput}>
        <Plus /> Add input
      </button>
    </>
  );
}

const MEMBER_KINDS: Record<string, string> = {
  model: "A model",
  human: "You, the asker",
  hub: "An agent on the hub",
};

function Member({ group, name }: { group: string; name: string }) {
  const { file, forms, edit } = useEditor();
  const path = [group, name];
  const values = writtenOut(file.get(path));
  const kind = ["hub", "human"].find((key) => key in values) ?? "model";
  const form = forms.members[kind];
  function changeKind(select: HTMLSelectElement) {
    const chosen = select.value;
    const lost = Object.keys(values).filter((key) => key !== kind);
    if (lost.length && !confirm(`Change its kind, and drop its ${lost.join(", ")}?`)) {
      select.value = kind;
      return;
    }
    const [firstAgent] = (forms.members.hub?.fields.hub?.enum ?? []) as string[];
    const blank = { model: null, human: { human: true }, hub: { hub: firstAgent } }[chosen];
    edit((file) => file.set(path, blank));
  }
  if ("agents" in values) {
    return (
      <>
        <PartHeading group={group} name={name} noun="member" />
        <p class="dim">This member is a team of its own. Edit it as YAML.</p>
      </>
    );
  }
  return (
    <>
      <PartHeading group={group} name={name} noun="member" />
      <select
        aria-label="Kind of member"
        value={kind}
        onChange={(event) => changeKind(event.currentTarget)}
      >
        {Object.keys(forms.members).map((each) => (
          <option key={each} value={each}>
            {MEMBER_KINDS[each]}
          </option>
        ))}
      </select>
      {form && (
        <Fields
          key={kind}
          form={form}
          path={path}
          values={values}
          shown={3}
          nested={["tools", "strategy"]}
          set={(file, key, value) => file.set([...path, key], value)}
        />
      )}
      {kind === "model" && (
        <>
          <SingleEntry path={[...path, "strategy"]} kinds={forms.strategies} />
          <h2>Tools</h2>
          <EntryList path={[...path, "tools"]} kinds={forms.tools} noun="tool" />
        </>
      )}
    </>
  );
}

function Step({ name }: { name: string }) {
  const { file, forms, edit } = useEditor();
  const path = ["steps", name];
  const steps = file.keys(["steps"]);
  const several = { type: "array", items: { enum: steps } };
  return (
    <>
      <PartHeading group="steps" name={name} noun="step" />
      {steps[0] !== name && (
        <button type="button" onClick={() => edit((file) => file.moveKeyToFront(["steps"], name))}>
          Begin with this step
        </button>
      )}
      <Fields
        form={forms.step}
        path={path}
        values={file.options(path)}
        shown={4}
        nested={["checks"]}
        choices={{
          agent: { enum: file.keys(["agents"]) },
          on_pass: { enum: [...steps, parts.DONE] },
          on_reject: { enum: [...steps, parts.FAILED] },
          on_error: { enum: [...steps, parts.FAILED] },
          next: several,
          parallel: several,
        }}
        set={(file, key, value) => file.set([...path, key], value)}
      />
      <h2>This step's checks</h2>
      <EntryList path={[...path, "checks"]} kinds={forms.checks} noun="check" />
    </>
  );
}
