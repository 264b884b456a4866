// Tells the editor that someone else has saved a version, and lets them choose how to go on.
import { TriangleAlert } from "lucide-preact";
import { url } from "../../api/client";
import type { StoredText, TeamSaved } from "../../api/protocol";
import { ActionButton } from "../../components/ActionButton";
import { TextDiff } from "../../components/TextDiff";
import { usePolled } from "../../hooks/usePolled";
import { useEditor } from "../EditorContext";

interface Props {
  theirs: TeamSaved;
  onTakeTheirs: () => Promise<void>;
  onKeepMine: () => Promise<void>;
}

export function Conflict({ theirs, onTakeTheirs, onKeepMine }: Props) {
  const { text } = useEditor();
  const stored = usePolled<StoredText>(url`/builder/texts/${theirs.source}`, 3600).data;
  return (
    <section class="stack notice warn" aria-label="A newer version">
      <div class="row wrap">
        <TriangleAlert />
        <b class="grow">
          {theirs.by} has saved version {theirs.number} while you were editing.
        </b>
        <ActionButton action={onTakeTheirs}>Edit that one</ActionButton>
        <ActionButton action={onKeepMine}>Save mine over it</ActionButton>
      </div>
      <details>
        <summary>What yours would change</summary>
        {stored && <TextDiff from={stored.text} to={text} />}
      </details>
    </section>
  );
}
