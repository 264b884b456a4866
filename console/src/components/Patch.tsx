// Shows a change to a workspace, file by file.
import { parsePatch, type StructuredPatch } from "diff";
import { useContext, useEffect, useState } from "preact/hooks";
import type { Artifact } from "../api/protocol";
import { RoomSourceContext } from "../api/roomSource";

const MAX_BYTES = 1_000_000;
const MAX_LINES_UNFOLDED = 300;

export function Patch({ room, file }: { room: string; file: Artifact }) {
  const source = useContext(RoomSourceContext);
  const [files, setFiles] = useState<StructuredPatch[]>([]);
  useEffect(() => {
    if (file.size > MAX_BYTES) return;
    source
      .readFile(room, file.digest)
      .then((content) => setFiles(parsePatch(new TextDecoder().decode(content))))
      .catch(() => {}); // View and Download still give the file, or report the error
  }, [source, room, file.digest, file.size]);
  const changed = files.filter((each) => each.oldFileName || each.newFileName);
  return (
    <>
      {changed.map((each) => (
        <FileChange key={`${each.oldFileName} ${each.newFileName}`} change={each} />
      ))}
    </>
  );
}

function FileChange({ change }: { change: StructuredPatch }) {
  const lines = change.hunks.flatMap((hunk) => [`@@ line ${hunk.newStart}`, ...hunk.lines]);
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return (
    <details class="patch" open={lines.length <= MAX_LINES_UNFOLDED}>
      <summary>
        <bdi>{titleOf(change)}</bdi>
        <span class="good">+{count("+")}</span>
        <span class="bad">−{count("-")}</span>
      </summary>
      {lines.length > 0 && <pre class="output diff">{lines.map(renderLine)}</pre>}
    </details>
  );
}

function renderLine(line: string) {
  if (line.startsWith("+")) return <ins>{line}</ins>;
  if (line.startsWith("-")) return <del>{line}</del>;
  return <span class={line.startsWith(" ") ? "" : "dim"}>{line}</span>;
}

function titleOf(change: StructuredPatch) {
  const from = change.oldFileName?.replace(/^a\//, "");
  const to = change.newFileName?.replace(/^b\//, "");
  const notes = [
    change.isCreate && "new",
    change.isDelete && "deleted",
    (change.isRename || change.isCopy) && `from ${from}`,
    change.isBinary && "binary",
    change.oldMode &&
      change.newMode &&
      change.oldMode !== change.newMode &&
      `mode ${change.newMode}`,
  ].filter(Boolean);
  return `${change.isDelete ? from : to}${notes.length ? ` (${notes.join(", ")})` : ""}`;
}
