// The form that gives a team a goal, with its inputs and files.
import { TriangleAlert } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Input } from "../api/protocol";
import { clearSizeMarks, encodeFiles, markTooLarge } from "../api/uploads";
import { submitOnEnter, useAction } from "../hooks/useAction";
import { usePostOnce } from "../hooks/usePostOnce";
import { useUser } from "../hooks/useUser";
import { KeptTextarea } from "./KeptTextarea";
import { ErrorMessage, TextWithCode, type WithChildren } from "./Page";

export interface Addressee {
  name: string;
  /** The goal of a room that is given none. */
  goal?: string;
  inputs: Record<string, Input>;
  redact: string[];
}

interface Props extends WithChildren {
  addressee: Addressee;
  /** Return what the hub knows the team by. */
  findTeam: () => string | Promise<string>;
  onOpened: (room: string, form: HTMLFormElement) => void;
  keptAs?: string;
  disabled?: boolean;
}

export function GoalForm(props: Props) {
  const { addressee, keptAs = "goal" } = props;
  const { busy, error, onSubmit } = useAction();
  const user = useUser();
  const postOnce = usePostOnce();
  const start = onSubmit(async (fields, form) => {
    if (user) markTooLarge(form, user.limits);
    if (props.disabled || !form.reportValidity()) return;
    const inputs: Record<string, unknown> = {};
    for (const name of Object.keys(addressee.inputs)) {
      const [file] = await encodeFiles(fields.getAll(`file:${name}`));
      const value = file ?? fields.get(`text:${name}`);
      if (value) inputs[name] = value;
    }
    const { room } = await postOnce("/rooms", {
      team: await props.findTeam(),
      goal: fields.get("goal"),
      inputs,
      files: await encodeFiles(fields.getAll("files")),
    });
    props.onOpened(room, form);
  });
  // An input that holds tests back is filled in by the hub.
  const inputs = Object.entries(addressee.inputs).filter(([, input]) => !input.holds_back);
  return (
    <form class="card stack goal-form" onSubmit={start} onChange={clearSizeMarks}>
      <KeptTextarea
        keptAs={keptAs}
        name="goal"
        rows={3}
        required={!addressee.goal}
        aria-label="Goal"
        placeholder={addressee.goal || `A goal for ${addressee.name}`}
        onKeyDown={submitOnEnter}
      />
      {inputs.map(([name, input]) => (
        <InputField
          key={`${addressee.name} ${name}`}
          team={addressee.name}
          name={name}
          input={input}
        />
      ))}
      {addressee.redact.length > 0 && (
        <p class="callout warn">
          <TriangleAlert />{" "}
          <span>
            The hub receives what you type here, and redacts it before any model or log sees it. To
            redact on your own machine instead, use <code>moothall run</code>.
          </span>
        </p>
      )}
      {props.children}
      <ErrorMessage error={error} />
      <div class="row">
        <label class="grow">
          Files to attach <input type="file" name="files" multiple />
        </label>
        <button type="submit" class="primary" disabled={busy || props.disabled}>
          Start
        </button>
      </div>
    </form>
  );
}

function InputField({ team, name, input }: { team: string; name: string; input: Input }) {
  const [hasFile, setHasFile] = useState(false);
  const isRequired = input.required && input.default === null;
  return (
    <fieldset class="stack">
      <legend>
        <b>{name}</b>{" "}
        <span class="dim">
          <TextWithCode text={input.description} />
          {isRequired ? "" : " (optional)"}
        </span>
      </legend>
      {input.type === "text" && (
        <KeptTextarea
          keptAs={`input ${team} ${name}`}
          name={`text:${name}`}
          rows={2}
          required={isRequired && !hasFile}
          aria-label={name}
          placeholder={input.default ?? "Type it, or choose a file"}
        />
      )}
      <input
        type="file"
        name={`file:${name}`}
        aria-label={`${name}, as a file`}
        required={isRequired && input.type === "file"}
        onChange={(event) => setHasFile(Boolean(event.currentTarget.files?.length))}
      />
    </fieldset>
  );
}
