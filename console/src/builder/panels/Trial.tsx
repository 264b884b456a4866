// Tries the team as it stands, and offers to keep a good run as a case.
import { useEffect, useState } from "preact/hooks";
import { post, requestJson, url } from "../../api/client";
import type { SavedTeam, UnlistedTeam } from "../../api/protocol";
import { StatusBadge } from "../../components/Badge";
import { GoalForm } from "../../components/GoalForm";
import { ErrorMessage } from "../../components/Page";
import { formatCost } from "../../format";
import { useAction } from "../../hooks/useAction";
import { RoomButtons } from "../../room/controls";
import { Conversation } from "../../room/conversation/Conversation";
import { isOpen, RoomContext, type RoomSnapshot, useSnapshot } from "../../room/RoomContext";
import { useRoomData } from "../../room/useRoomData";
import { useEditor } from "../EditorContext";
import { DONE } from "../file/parts";

/** What the canvas shows of a trial. */
export interface TrialProgress {
  steps: string[];
  /** The names of the members that are at work. */
  members: string[];
  /** How many drafts each check has rejected. */
  caught: Record<string, number>;
}

interface Props {
  team: UnlistedTeam | null;
  saved?: SavedTeam;
  onProgress: (progress?: TrialProgress) => void;
}

export function Trial({ team, saved, onProgress }: Props) {
  const { text, mistakes } = useEditor();
  const [room, setRoom] = useState<string>();
  const [isAsking, setAsking] = useState(true);
  const store = async () => (await post<UnlistedTeam>("/builder/texts", { text })).source;
  function onOpened(opened: string) {
    setRoom(opened);
    setAsking(false);
  }
  function askAgain() {
    setAsking(true);
    setTimeout(() => document.querySelector<HTMLElement>(".trial textarea")?.focus());
  }
  return (
    <div class="trial">
      <div class="stack" hidden={!isAsking}>
        {team && (
          <GoalForm
            addressee={team}
            keptAs="trial"
            findTeam={store}
            onOpened={onOpened}
            disabled={mistakes.length > 0}
          />
        )}
        {mistakes.length > 0 && <p class="dim">Mend its mistakes, and you can try it.</p>}
      </div>
      {room && (
        <Run
          key={room}
          id={room}
          saved={saved}
          onProgress={onProgress}
          onAgain={isAsking ? undefined : askAgain}
        />
      )}
    </div>
  );
}

interface RunProps extends Omit<Props, "team"> {
  id: string;
  onAgain?: () => void;
}

function Run({ id, saved, onProgress, onAgain }: RunProps) {
  const { events, overview, streamed, error } = useRoomData(id);
  const room = useSnapshot(id, events, overview, true);
  useEffect(() => onProgress(room && progressOf(room)), [room]);
  if (!room) return <ErrorMessage error={error} />;
  const { view } = room;
  return (
    <RoomContext.Provider value={room}>
      <header class="row wrap">
        <StatusBadge status={view.status} paused={view.paused} />
        <a class="grow clip" href={url`#/rooms/${id}`}>
          {formatCost(Object.values(view.usage_by))}
        </a>
        <RoomButtons />
        {onAgain && !isOpen(view) && (
          <button type="button" onClick={onAgain}>
            Try again
          </button>
        )}
      </header>
      <Conversation streamed={streamed} />
      {view.status === "delivered" && <SaveAsCase room={id} saved={saved} />}
    </RoomContext.Provider>
  );
}

function progressOf({ view, transcript, nameOf }: RoomSnapshot): TrialProgress {
  const caught: Record<string, number> = Object.create(null);
  for (const item of transcript.items) {
    for (const { check, outcome } of item.type === "draft" ? item.verdicts : []) {
      if (outcome === "reject") caught[check] = (caught[check] ?? 0) + 1;
    }
  }
  const steps = view.status === "delivered" ? [DONE] : view.steps;
  return { steps, members: view.working.map((job) => nameOf(job.member)), caught };
}

function SaveAsCase({ room, saved }: { room: string; saved?: SavedTeam }) {
  const { busy, error, onSubmit } = useAction();
  if (!saved)
    return <footer class="dim">Save the team, and this run can be one of its cases.</footer>;
  const isCase = saved.cases.some((each) => each.room === room);
  const save = onSubmit((fields) =>
    requestJson("PUT", url`/builder/teams/${saved.handle}/cases/${room}`, {
      body: { expected: fields.get("expected") },
    }),
  );
  return (
    <footer>
      <form class="fields" onSubmit={save}>
        <label>
          A right answer has
          <input name="expected" maxLength={1000} placeholder="Words or a number, if any" />
        </label>
        <button type="submit" disabled={busy}>
          {isCase ? "Update the case" : "Save as a case"}
        </button>
      </form>
      <ErrorMessage error={error} />
    </footer>
  );
}
