// The fields of one part of a team, with its mistakes beside the keys that they are about.
import { useState } from "preact/hooks";
import type { Form, Mistake } from "../../api/protocol";
import { ErrorMessage } from "../../components/Page";
import { mistakesIn, useEditor } from "../EditorContext";
import type { Options, Path, TeamFile } from "../file/TeamFile";
import { Field, type Schema } from "./Field";

interface Props {
  form: Form;
  path: Path;
  values: Options;
  set: (file: TeamFile, key: string, value: unknown) => void;
  /** How many of the form's first fields are shown although they are not set. */
  shown: number;
  /** Schemas in place of the form's, for keys that name another part of the team. */
  choices?: Record<string, Schema>;
  /** The keys that have forms of their own, which show their mistakes. */
  nested?: string[];
}

export function Fields({ form, path, values, set, shown, choices, nested = [] }: Props) {
  const { edit, mistakes } = useEditor();
  const keys = Object.keys(form.fields);
  // A field does not move between the two groups while it is being edited.
  const [first] = useState(() => keys.filter((key, n) => n < shown || key in values));
  const others = keys.filter((key) => !first.includes(key));
  const own = mistakesIn(mistakes, path).filter(
    ({ where }) => !nested.includes(String(where[path.length])),
  );
  const keyOf = ({ where }: Mistake) => keys.find((key) => where.slice(path.length).includes(key));
  const field = (key: string) => (
    <Field
      key={key}
      name={key}
      schema={{ ...form.fields[key], ...choices?.[key] }}
      value={values[key]}
      mistake={own.find((mistake) => keyOf(mistake) === key)?.message}
      onChange={(value) => edit((file) => set(file, key, value), [...path, key].join())}
    />
  );
  return (
    <>
      {own.map(
        (mistake) =>
          !keyOf(mistake) && (
            <ErrorMessage key={mistake.message} error={new Error(mistake.message)} />
          ),
      )}
      {first.map(field)}
      {others.length > 0 && (
        <details>
          <summary class="dim">
            More: {others.slice(0, 3).join(", ")}
            {others.length > 3 && "…"}
          </summary>
          <div class="stack">{others.map(field)}</div>
        </details>
      )}
    </>
  );
}
