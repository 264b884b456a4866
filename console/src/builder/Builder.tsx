// The team builder: its first page, or the editor of the team that the address names.
import { Workflow } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { requestJson, url } from "../api/client";
import type { Palette, SavedTeam, TeamSaved } from "../api/protocol";
import { EmptyState, Loading, TextWithCode } from "../components/Page";
import { useAction } from "../hooks/useAction";
import { usePolled } from "../hooks/usePolled";
import { Editor } from "./Editor";
import { Start } from "./Start";
import { readVersion, UNSAVED } from "./useSavedTeam";
import { hasChanges, openCopy, useWorkingCopies, type WorkingCopies } from "./useWorkingCopy";

export function Builder({ team }: { team?: string }) {
  const { data: palette, error } = usePolled<Palette>("/builder", 3600);
  const copies = useWorkingCopies();
  if (!palette) return error ? <Unavailable error={error} /> : <Loading />;

  const copy = team ? copies.get(team) : undefined;
  if (team && copy) return <Editor team={team} copy={copy} copies={copies} forms={palette.forms} />;
  if (team && team !== UNSAVED) return <Opening key={team} team={team} copies={copies} />;

  const unsaved = copies.get(UNSAVED);
  function start(text: string, isOwnWork = false) {
    const question = "Start anew, and drop the team that you have not saved?";
    if (unsaved && hasChanges(unsaved) && !confirm(question)) return;
    const clean = { text: isOwnWork ? "" : text, layout: {} };
    copies.put(UNSAVED, { ...openCopy(clean, 0), text });
    location.hash = `#/builder/${UNSAVED}`;
  }
  return <Start palette={palette} hasUnsaved={unsaved !== undefined} onStart={start} />;
}

function Opening({ team, copies }: { team: string; copies: WorkingCopies }) {
  const { error, run } = useAction();
  useEffect(() => {
    run(async () => {
      const { versions } = await requestJson<SavedTeam>("GET", url`/builder/teams/${team}`);
      const newest = versions.at(-1) as TeamSaved;
      copies.put(team, openCopy(await readVersion(newest), newest.number));
    });
  }, []);
  return error ? <Unavailable error={error} /> : <Loading />;
}

const Unavailable = ({ error }: { error: Error }) => (
  <EmptyState icon={Workflow} title="The builder cannot be shown">
    <TextWithCode text={error.message} />
  </EmptyState>
);
