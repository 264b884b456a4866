// The forms for checks, tools and strategies: a list of them, or a single one.
import { Plus, Trash2 } from "lucide-preact";
import type { Form } from "../../api/protocol";
import { TextWithCode } from "../../components/Page";
import { useEditor } from "../EditorContext";
import { readEntry, setEntryOption } from "../file/entries";
import { asList, type Path } from "../file/TeamFile";
import { Field } from "./Field";
import { Fields } from "./Fields";

interface Props {
  path: Path;
  kinds: Record<string, Form>;
}

interface ListProps extends Props {
  noun: string;
  /** What a file has that leaves the key out. */
  byDefault?: string[];
}

export function EntryList({ path, kinds, noun, byDefault }: ListProps) {
  const { file, edit } = useEditor();
  const entries = asList(file.get(path));
  const isDefault = byDefault && file.get(path) === undefined;
  function add(event: SubmitEvent) {
    event.preventDefault();
    const kind = new FormData(event.currentTarget as HTMLFormElement).get("kind");
    edit((file) => file.append(path, kind));
  }
  const remove = (position: number) =>
    edit((file) => file.remove(entries.length > 1 ? [...path, position] : path));
  return (
    <>
      {isDefault && <p class="dim">Until you add one, it has {byDefault.join(", ")}.</p>}
      {entries.map((entry, position) => {
        const { kind } = readEntry(entry, kinds);
        return (
          <fieldset
            key={`${position} ${kind} of ${entries.length}`}
            class="card stack"
            aria-label={`${kind} ${noun}`}
          >
            <div class="row">
              <b class="grow">{kind}</b>
              <button
                type="button"
                class="icon"
                aria-label={`Remove ${kind}`}
                onClick={() => remove(position)}
              >
                <Trash2 />
              </button>
            </div>
            <EntryOptions path={[...path, position]} kinds={kinds} />
          </fieldset>
        );
      })}
      <form class="row" onSubmit={add}>
        <select name="kind" class="grow" aria-label={`Kind of ${noun}`}>
          {Object.keys(kinds).map((kind) => (
            <option key={kind}>{kind}</option>
          ))}
        </select>
        <button type="submit" disabled={!Object.keys(kinds).length}>
          <Plus /> Add {noun}
        </button>
      </form>
    </>
  );
}

export function SingleEntry({ path, kinds }: Props) {
  const { file, edit } = useEditor();
  const value = file.get(path);
  const kind = value ? readEntry(value, kinds).kind : undefined;
  const [byDefault] = Object.keys(kinds);
  return (
    <>
      <Field
        name={String(path.at(-1))}
        schema={{ enum: Object.keys(kinds), default: byDefault }}
        value={kind}
        onChange={(chosen) => edit((file) => file.set(path, chosen))}
      />
      {kind && <EntryOptions key={kind} path={path} kinds={kinds} />}
    </>
  );
}

function EntryOptions({ path, kinds }: Props) {
  const { file } = useEditor();
  const { kind, options } = readEntry(file.get(path), kinds);
  const form = kinds[kind] ?? { description: "", fields: {}, main: null };
  const inputs = { enum: file.keys(["inputs"]) };
  return (
    <>
      <p class="dim">
        <TextWithCode text={form.description.split("\n\n")[0] ?? ""} />
      </p>
      <Fields
        form={form}
        path={path}
        values={options}
        shown={1}
        choices={{ input: inputs, tests: inputs, validator: { enum: file.keys(["agents"]) } }}
        set={(file, key, value) => setEntryOption(file, path, kinds, key, value)}
      />
    </>
  );
}
