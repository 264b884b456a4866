// Lists the other ways that a room's goal has gone, each with a link that compares the two.
import { url } from "../../api/client";
import type { Offshoots } from "../../api/protocol";
import { StatusBadge } from "../../components/Badge";
import { usePolled } from "../../hooks/usePolled";
import { useUser } from "../../hooks/useUser";
import { useRoom } from "../RoomContext";
import { Panel } from "./Panel";

export function Branches() {
  const { id, content } = useRoom();
  const { original } = content;
  const own = useBranchesOf(id);
  const siblings = useBranchesOf(original).filter(({ room }) => room !== id);
  const compare = (other: string) => (
    <a href={url`#/compare/${other}/${id}`} aria-label={`Compare with room ${other.slice(0, 8)}`}>
      Compare
    </a>
  );
  if (!useUser() || !(original || own.length)) return null;
  return (
    <Panel title="Branches">
      {original && (
        <p class="row">
          <a class="grow" href={url`#/rooms/${original}`}>
            The original
          </a>
          {compare(original)}
        </p>
      )}
      {[...siblings, ...own].map(({ room, status, awaits }) => (
        <p key={room} class="row">
          <a class="grow" href={url`#/rooms/${room}`}>
            Room {room.slice(0, 8)}
          </a>
          <StatusBadge status={status} paused={awaits === "resume"} />
          {compare(room)}
        </p>
      ))}
    </Panel>
  );
}

function useBranchesOf(room?: string) {
  const path = useUser() && room ? url`/rooms/${room}/offshoots` : null;
  return usePolled<Offshoots>(path).data?.branches ?? [];
}
