// One key of a team file, as the control that its JSON Schema calls for.
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { parse, stringify } from "yaml";
import { TextWithCode } from "../../components/Page";
import { asList } from "../file/TeamFile";

export interface Schema {
  type?: string | string[];
  enum?: string[];
  const?: unknown;
  items?: Schema;
  anyOf?: Schema[];
  default?: unknown;
  description?: string;
}

interface ControlProps {
  schema: Schema;
  value: unknown;
  /** Called with undefined to leave the key out. */
  onChange: (value: unknown) => void;
}

interface Props extends ControlProps {
  name: string;
  mistake?: string;
}

export function Field({ name, mistake, ...props }: Props) {
  const id = useId();
  const { schema } = props;
  const describing = { "aria-describedby": `${id}-about`, "aria-invalid": Boolean(mistake) };
  const about = (
    <small id={`${id}-about`} class={mistake ? "mistake" : "dim"}>
      <TextWithCode text={mistake ?? schema.description ?? ""} />
    </small>
  );
  if (schema.items?.enum) {
    return (
      <fieldset class="field" {...describing}>
        <legend>{name}</legend>
        <Several {...props} choices={schema.items.enum} />
        {about}
      </fieldset>
    );
  }
  return (
    <div class="field">
      <label for={id}>{name}</label>
      <Control {...props} common={{ id, ...describing }} />
      {about}
    </div>
  );
}

type Common = { common: Record<string, string | boolean> };

function Control(props: ControlProps & Common) {
  const { schema } = props;
  const forms = formsOf(schema);
  const isOnly = (...types: string[]) => forms.every((form) => types.includes(typeOf(form)));
  if (schema.enum) return <OneOf {...props} choices={schema.enum} />;
  if (isOnly("boolean")) return <OneOf {...props} choices={[true, false]} />;
  if (isOnly("integer", "number")) return <Typed {...props} notation={NUMBER} />;
  if (isOnly("string")) return <Typed {...props} notation={TEXT} />;
  const isOfTexts = forms.every((form) => typeOf(form.items ?? form) === "string");
  return <Typed {...props} notation={isOfTexts ? LINES : YAML} />;
}

const formsOf = (schema: Schema): Schema[] =>
  schema.anyOf?.flatMap(formsOf).filter((form) => form.type !== "null") ?? [schema];

const typeOf = ({ type }: Schema) => String(asList(type)[0]);

function OneOf(props: ControlProps & Common & { choices: unknown[] }) {
  const { schema, value, onChange, common } = props;
  const isSet = value !== undefined && value !== null;
  const choices = isSet ? [...new Set([...props.choices, value])] : props.choices;
  return (
    <select
      {...common}
      value={isSet ? String(value) : ""}
      onChange={(event) => onChange(choices[event.currentTarget.selectedIndex - 1])}
    >
      <option value="">{schema.default === undefined ? "" : `(${schema.default})`}</option>
      {choices.map((choice) => (
        <option key={String(choice)}>{String(choice)}</option>
      ))}
    </select>
  );
}

/** Their order is that in which they were ticked. */
function Several({ value, onChange, choices }: ControlProps & { choices: string[] }) {
  const chosen = asList(value).map(String);
  function toggle(choice: string) {
    const next = chosen.includes(choice)
      ? chosen.filter((each) => each !== choice)
      : [...chosen, choice];
    onChange(next.length > 1 ? next : next[0]);
  }
  return (
    <div class="row wrap">
      {[...new Set([...choices, ...chosen])].map((choice) => (
        <label key={choice} class="tick">
          <input
            type="checkbox"
            checked={chosen.includes(choice)}
            onChange={() => toggle(choice)}
          />
          {choice}
        </label>
      ))}
      {!choices.length && <span class="dim">There is none to choose.</span>}
    </div>
  );
}

/** How a value is typed. What cannot be read is kept as text, and the hub then names the mistake. */
interface Notation {
  write(value: unknown): string;
  read(typed: string): unknown;
}

const TEXT: Notation = { write: String, read: (typed) => typed };
const NUMBER: Notation = {
  write: String,
  read: (typed) => (Number.isFinite(Number(typed)) ? Number(typed) : typed),
};
const LINES: Notation = {
  write: (value) => asList(value).join("\n"),
  read(typed) {
    const lines = typed.split("\n").filter((line) => line.trim());
    return lines.length > 1 ? lines : lines[0];
  },
};
const YAML: Notation = {
  write: (value) => stringify(value).trimEnd(),
  read(typed) {
    try {
      return parse(typed, { logLevel: "error" });
    } catch {
      return typed;
    }
  },
};

/** It shows what the user types, and takes the file's value only if that says something else. */
function Typed(props: ControlProps & Common & { notation: Notation }) {
  const { schema, value, onChange, notation, common } = props;
  const box = useRef<HTMLTextAreaElement>(null);
  const isList = schema.type === "array";
  function read(typed: string) {
    if (!typed.trim()) return undefined;
    return isList ? asList(notation.read(typed)) : notation.read(typed);
  }
  useLayoutEffect(() => {
    const area = box.current as HTMLTextAreaElement;
    if (area === document.activeElement && !area.value.trim()) return;
    if (JSON.stringify(read(area.value)) === JSON.stringify(value ?? undefined)) return;
    area.value = value === undefined || value === null ? "" : notation.write(value);
  });
  return (
    <textarea
      {...common}
      ref={box}
      rows={1}
      inputMode={notation === NUMBER ? "decimal" : undefined}
      placeholder={isList ? "One on each line" : String(schema.default ?? "")}
      // An empty field leaves its key out only once the user has moved on, and may not be retyping.
      onInput={({ currentTarget }) =>
        currentTarget.value.trim() && onChange(read(currentTarget.value))
      }
      onBlur={({ currentTarget }) =>
        !currentTarget.value.trim() && value !== undefined && onChange(undefined)
      }
    />
  );
}
