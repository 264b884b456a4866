// The two frames in which a conversation's items are drawn.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { url } from "../../api/client";
import { Avatar } from "../../components/Avatar";
import type { WithChildren } from "../../components/Page";
import { Time } from "../../components/values";
import { useUser } from "../../hooks/useUser";
import { useRoom } from "../RoomContext";
import type { ItemOrigin } from "../transcript";

interface SpeechProps extends WithChildren {
  actor: string;
  label: ComponentChildren;
  /** Absent for text that is not in the log yet. */
  origin?: ItemOrigin;
}

/** Something that a member or a person says, under their name and avatar. */
export function Speech({ actor, label, origin, children }: SpeechProps) {
  const { id, nameOf } = useRoom();
  const isOnHub = useUser() !== null;
  return (
    <article class="speech">
      <Avatar name={nameOf(actor)} />
      <div>
        <header>
          <bdi class="author">{nameOf(actor)}</bdi>
          {label}
          {origin && (
            <a class="dim" href={isOnHub ? url`#/rooms/${id}/${origin.seq}` : undefined}>
              <Time at={origin.time} />
            </a>
          )}
        </header>
        {children}
      </div>
    </article>
  );
}

/** A section whose children are not rendered until the user expands it. */
export function Collapsible({ title, children }: WithChildren & { title: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="collapsible" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {open && <div>{children}</div>}
    </details>
  );
}
