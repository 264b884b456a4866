// The page on which one team is edited: on a canvas, in forms or as YAML, and tried beside them.
import { CircleAlert, Download, Plus, Redo2, Save, Undo2 } from "lucide-preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Forms, Mistake } from "../api/protocol";
import { ActionButton } from "../components/ActionButton";
import { Badge } from "../components/Badge";
import { downloadFile } from "../components/FileList";
import { ErrorMessage, TextWithCode, useTitle } from "../components/Page";
import { Tabs } from "../components/Tabs";
import { Canvas } from "./canvas/Canvas";
import { EditorContext, type Editor as EditorState, partAt, useEditor } from "./EditorContext";
import { addMember, addStep } from "./file/parts";
import { type Path, TeamFile, withoutFence } from "./file/TeamFile";
import { Inspector } from "./forms/Inspector";
import { Cases } from "./panels/Cases";
import { Conflict } from "./panels/Conflict";
import { Trial, type TrialProgress } from "./panels/Trial";
import { Versions } from "./panels/Versions";
import { YamlEditor } from "./panels/YamlEditor";
import { useReview } from "./useReview";
import { useSavedTeam } from "./useSavedTeam";
import { hasChanges, type WorkingCopies, type WorkingCopy } from "./useWorkingCopy";

interface Props {
  team: string;
  copy: WorkingCopy;
  copies: WorkingCopies;
  forms: Forms;
}

export function Editor({ team, copy, copies, forms }: Props) {
  const { text } = copy;
  const file = useMemo(() => new TeamFile(text), [text]);
  const review = useReview(text);
  const { saved, newest, error, save, restore } = useSavedTeam(team, copies);
  const [view, setView] = useState("Canvas");
  const [side, setSide] = useState("Edit");
  const [selected, setSelected] = useState<Path>([]);
  const [goTo, setGoTo] = useState<{ line: number }>();
  const [progress, setProgress] = useState<TrialProgress>();
  const [editError, setEditError] = useState<Error>();
  const name = review.team?.name ?? "A new team";
  const isBehind = newest !== undefined && newest.number > copy.after;
  useTitle(name);
  useEffect(() => {
    if (isBehind && !hasChanges(copy)) restore(newest);
  }, [isBehind]);

  const editor: EditorState = {
    text,
    file,
    forms,
    mistakes: review.mistakes,
    charter: review.charter ?? undefined,
    selected,
    select(path) {
      setSelected(path);
      if (path.length) setSide("Edit");
    },
    edit(change, undoAs) {
      const changed = new TeamFile((copies.get(team) as WorkingCopy).text);
      try {
        const result = change(changed);
        copies.change(team, { text: String(changed) }, undoAs);
        setEditError(undefined);
        return result;
      } catch (cause) {
        const why = (cause as Error).message;
        setEditError(new Error(`That change can be made only in the YAML. ${why}`));
      }
    },
  };

  function showMistake({ where, line }: Mistake) {
    if (view === "Canvas" && file.isReadable) {
      setSelected(partAt(where));
      setSide("Edit");
    } else {
      setView("YAML");
      setGoTo({ line });
    }
  }
  function onDeleted() {
    copies.put(team, undefined);
    location.hash = "#/builder";
  }
  const unreadable = <p class="sheet dim">Mend the YAML, and the team is shown here again.</p>;

  return (
    <EditorContext.Provider value={editor}>
      <div class="room builder">
        <header>
          <div class="grow">
            <h1 class="clip">{name}</h1>
            <p class="row dim">
              {copy.after > 0 && !hasChanges(copy) ? `Version ${copy.after}` : "Not saved"}
              {saved?.offered && <Badge tone="good">version {saved.offered} on offer</Badge>}
            </p>
          </div>
          <button type="button" disabled={!copy.earlier.length} onClick={() => copies.undo(team)}>
            <Undo2 /> <span class="wide-only">Undo</span>
          </button>
          <button type="button" disabled={!copy.later.length} onClick={() => copies.redo(team)}>
            <Redo2 /> <span class="wide-only">Redo</span>
          </button>
          <button
            type="button"
            onClick={() => downloadFile(`${saved?.handle ?? "team"}.yaml`, text)}
          >
            <Download /> <span class="wide-only">Download</span>
          </button>
          <ActionButton key={copy.after} class="primary" action={() => save()}>
            <Save /> <span class="wide-only">Save</span>
          </ActionButton>
        </header>
        <ErrorMessage error={error ?? review.error ?? editError} />
        {isBehind && hasChanges(copy) && (
          <Conflict
            theirs={newest}
            onTakeTheirs={() => restore(newest)}
            onKeepMine={() => save(newest.number)}
          />
        )}
        <div class="columns">
          <section class="workbench">
            <div class="row toolbar">
              <Tabs
                label="Views of the team"
                names={["Canvas", "YAML", ...(saved ? ["Cases", "Versions"] : [])]}
                current={view}
                onChange={setView}
              />
              {view === "Canvas" && file.isReadable && <AddButtons />}
            </div>
            <div class="surface">
              {view === "Canvas" && !file.isReadable && unreadable}
              {view === "Canvas" && file.isReadable && (
                <Canvas
                  layout={copy.layout}
                  onLayout={(layout) => copies.change(team, { layout }, "layout")}
                  progress={progress}
                />
              )}
              {view === "YAML" && (
                <YamlEditor
                  goTo={goTo}
                  onChange={(text) => copies.change(team, { text: withoutFence(text) }, "text")}
                />
              )}
              {view === "Cases" && saved && <Cases saved={saved} />}
              {view === "Versions" && saved && (
                <Versions
                  saved={saved}
                  onRestore={(version) => restore(version).then(() => setView("Canvas"))}
                  onDeleted={onDeleted}
                />
              )}
            </div>
            <Mistakes isCurrent={review.isCurrent} onShow={showMistake} />
          </section>
          <aside class="beside" aria-label="Forms and trial">
            <div class="toolbar">
              <Tabs
                label="Beside the team"
                names={["Edit", "Try"]}
                current={side}
                onChange={setSide}
              />
            </div>
            {side === "Edit" && (file.isReadable ? <Inspector /> : unreadable)}
            <div class="keeps-running" hidden={side !== "Try"}>
              <Trial team={review.team} saved={saved} onProgress={setProgress} />
            </div>
          </aside>
        </div>
      </div>
    </EditorContext.Provider>
  );
}

function AddButtons() {
  const { edit, select } = useEditor();
  function add(part: (file: TeamFile) => Path) {
    select(edit(part) ?? []);
    setTimeout(() => document.querySelector<HTMLInputElement>(".inspector input")?.select());
  }
  return (
    <>
      <button type="button" aria-label="Add member" onClick={() => add(addMember)}>
        <Plus /> Member
      </button>
      <button type="button" aria-label="Add step" onClick={() => add(addStep)}>
        <Plus /> Step
      </button>
    </>
  );
}

function Mistakes({
  isCurrent,
  onShow,
}: {
  isCurrent: boolean;
  onShow: (mistake: Mistake) => void;
}) {
  const { mistakes } = useEditor();
  return (
    <div class="mistakes" role="status">
      {mistakes.map((mistake) => (
        <button
          key={`${mistake.where} ${mistake.message}`}
          type="button"
          onClick={() => onShow(mistake)}
        >
          <CircleAlert /> <TextWithCode text={`Line ${mistake.line}: ${mistake.message}`} />
        </button>
      ))}
      {!mistakes.length && <span class="dim">{isCurrent ? "No mistakes" : "Checking…"}</span>}
    </div>
  );
}
