// The name of a member, a step or an input, to change it or to remove that part.
import { Trash2 } from "lucide-preact";
import { useEditor } from "../EditorContext";
import * as parts from "../file/parts";

interface Props {
  group: string;
  name: string;
  noun: string;
}

export function PartHeading({ group, name, noun }: Props) {
  const { file, edit, selected, select } = useEditor();
  const isSelected = selected[0] === group;
  const isMember = parts.MEMBER_GROUPS.includes(group);
  const taken = isMember ? parts.memberNames(file) : file.keys([group]);

  function rename({ currentTarget }: Event) {
    const input = currentTarget as HTMLInputElement;
    const wanted = input.value.trim();
    if (!wanted || wanted === name) {
      input.value = name;
      return;
    }
    const ends = group === "steps" ? [parts.DONE, parts.FAILED] : [];
    input.value = parts.unusedName(wanted, [...taken, ...ends]);
    edit((file) => parts.rename(file, group, name, input.value));
    if (isSelected) select([group, input.value]);
  }
  function remove() {
    edit((file) => parts.remove(file, group, name));
    if (isSelected) select([]);
  }
  return (
    <div class="row">
      <input
        class="grow author"
        aria-label={`Name of the ${noun}`}
        ref={(input) => {
          if (input && document.activeElement !== input) input.value = name;
        }}
        onBlur={rename}
        onKeyDown={(event) => event.key === "Enter" && rename(event)}
      />
      <button type="button" class="icon" aria-label={`Remove ${name}`} onClick={remove}>
        <Trash2 />
      </button>
    </div>
  );
}
