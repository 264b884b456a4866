// Lets a room's asker, or an admin, pause, resume, cancel and guide the room.
import { Pause, Play, SendHorizontal, X } from "lucide-preact";
import { post, url } from "../api/client";
import { ActionButton } from "../components/ActionButton";
import { Copyable } from "../components/Copyable";
import { KeptTextarea, useKeptText } from "../components/KeptTextarea";
import { ErrorMessage } from "../components/Page";
import { submitOnEnter, useAction } from "../hooks/useAction";
import { actsFor, useUser } from "../hooks/useUser";
import { awaitsTerminal, spentLimit } from "./NextStep";
import { hasStopped, isOpen, useRoom } from "./RoomContext";

export function RoomButtons() {
  const { id, view, content } = useRoom();
  const user = useUser();
  const send = (command: string) => () => post(url`/rooms/${id}/${command}`, {});
  const mayLiftPause = user?.role === "admin" || user?.name === view.paused_by;
  const mayRetry = hasStopped(view) && actsFor(user, view.asker) && !spentLimit(view, content);
  const mayResume =
    content.charter && (view.paused ? mayLiftPause && !awaitsTerminal(view) : mayRetry);
  return (
    <>
      {mayResume && (
        <ActionButton action={send("resume")}>
          <Play /> <span class="wide-only">Resume</span>
        </ActionButton>
      )}
      {isOpen(view) && !view.paused && (
        <ActionButton action={send("pause")}>
          <Pause /> <span class="wide-only">Pause</span>
        </ActionButton>
      )}
      {isOpen(view) && (
        <ActionButton action={send("cancel")} confirmation="Cancel this room for good?">
          <X /> <span class="wide-only">Cancel</span>
        </ActionButton>
      )}
    </>
  );
}

export function GuidanceForm() {
  const { id, view } = useRoom();
  const { busy, error, onSubmit } = useAction();
  const speakers = Object.entries(view.members).filter(
    ([, { speaks, seated }]) => speaks && seated,
  );
  const send = onSubmit(async (fields, form) => {
    await post(url`/rooms/${id}/guide`, Object.fromEntries(fields));
    form.reset();
  });
  return (
    <footer class="stack">
      <ErrorMessage error={error} />
      <form class="row" onSubmit={send}>
        <KeptTextarea
          keptAs={`guidance ${id}`}
          name="text"
          class="grow"
          rows={1}
          required
          aria-label="Guidance"
          placeholder="Guide the team"
          onKeyDown={submitOnEnter}
        />
        {speakers.length > 1 && (
          <select name="to" aria-label="Whom to guide">
            <option value="">Everyone</option>
            {speakers.map(([handle, member]) => (
              <option key={handle} value={handle}>
                {member.name}
              </option>
            ))}
          </select>
        )}
        <button type="submit" class="primary" aria-label="Send guidance" disabled={busy}>
          <SendHorizontal />
        </button>
      </form>
    </footer>
  );
}

export function UnsentGuidance() {
  const text = useKeptText(`guidance ${useRoom().id}`);
  if (!text.trim()) return null;
  return (
    <footer class="stack">
      <p class="dim" role="status">
        The room ended before your guidance was sent:
      </p>
      <Copyable text={text} />
    </footer>
  );
}
