// Below a delivered room: the questions that have followed it, and a box for the next one.
import { CornerDownRight, SendHorizontal } from "lucide-preact";
import { url } from "../api/client";
import { LEAD } from "../api/names";
import type { Charter, OfferedTeam, Offshoots } from "../api/protocol";
import { Copyable } from "../components/Copyable";
import { KeptTextarea } from "../components/KeptTextarea";
import { ErrorMessage } from "../components/Page";
import { submitOnEnter, useAction } from "../hooks/useAction";
import { usePolled } from "../hooks/usePolled";
import { usePostOnce } from "../hooks/usePostOnce";
import { addresseeOf } from "./addressee";
import { useRoom } from "./RoomContext";

export function FollowUps({ mayAsk }: { mayAsk: boolean }) {
  const { id, view, content } = useRoom();
  const isDelivered = view.status === "delivered";
  const offshoots = usePolled<Offshoots>(isDelivered ? url`/rooms/${id}/offshoots` : null, 10);
  const followUps = offshoots.data?.follow_ups ?? [];
  if (!isDelivered || !content.charter || !(mayAsk || followUps.length)) return null;
  return (
    <footer class="stack">
      {followUps.map(({ room, goal }) => (
        <a key={room} class="row" href={url`#/rooms/${room}`}>
          <CornerDownRight /> <bdi class="clip">Followed by: {goal}</bdi>
        </a>
      ))}
      {mayAsk &&
        (content.hasWorkspace ? <WorkspaceCommands /> : <NextQuestion charter={content.charter} />)}
    </footer>
  );
}

function WorkspaceCommands() {
  const { id } = useRoom();
  return (
    <>
      <p class="dim">
        Apply the change in your folder. To go on from it, add <code>--after {id}</code> to the next
        run.
      </p>
      <Copyable text={`moothall apply ${id}`} />
    </>
  );
}

function NextQuestion({ charter }: { charter: Charter }) {
  const { id } = useRoom();
  const { busy, error, onSubmit } = useAction();
  const postOnce = usePostOnce();
  const sameTeam = addresseeOf(charter);
  const others = usePolled<OfferedTeam[]>(sameTeam ? null : "/teams", 30).data;
  const ask = onSubmit(async (fields, form) => {
    const team = sameTeam ?? fields.get("team");
    const { room } = await postOnce("/rooms", { team, goal: fields.get("goal"), after: id });
    form.reset();
    location.hash = url`#/rooms/${room}`;
  });
  if (!sameTeam && !others?.length) {
    return (
      <p class="dim">
        Its agents are not on the hub. To ask them more, add <code>--after {id}</code> to the next
        run.
      </p>
    );
  }
  return (
    <>
      <ErrorMessage error={error} />
      <form class="row" onSubmit={ask}>
        <KeptTextarea
          keptAs={`question ${id}`}
          name="goal"
          class="grow"
          rows={1}
          required
          aria-label="Next question"
          placeholder="Ask the next question"
          onKeyDown={submitOnEnter}
        />
        {!sameTeam && (
          <select name="team" aria-label="Who takes it">
            {others?.map(({ card }) => (
              <option key={card.handle} value={card.handle} selected={card.handle === LEAD}>
                {card.name}
              </option>
            ))}
          </select>
        )}
        <button type="submit" class="primary" aria-label="Ask" disabled={busy}>
          <SendHorizontal />
        </button>
      </form>
    </>
  );
}
