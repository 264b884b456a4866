// Lists a room's members, with what each one is doing.

import { url } from "../../api/client";
import type { Listing, MemberView } from "../../api/protocol";
import { Avatar, presenceOf } from "../../components/Avatar";
import { usePolled } from "../../hooks/usePolled";
import { useUser } from "../../hooks/useUser";
import { describeJob, useRoom } from "../RoomContext";

export function MemberList() {
  const members = Object.entries(useRoom().view.members)
    .filter(([, member]) => member.seated)
    .sort(([, a], [, b]) => Number(b.speaks) - Number(a.speaks));
  return members.map(([handle, member]) => (
    <MemberRow key={handle} handle={handle} member={member} />
  ));
}

function MemberRow({ handle, member }: { handle: string; member: MemberView }) {
  const { view, content, live } = useRoom();
  const hubAgent = useUser() ? member.agent : null;
  const card = usePolled<Listing>(live && hubAgent ? url`/agents/${hubAgent}` : null).data;
  const job = view.working.find((each) => each.member === handle);

  let presence = live && card ? presenceOf(card) : undefined;
  if (job) presence = "online";
  let activity = job ? describeJob(job) : presence;
  if (member.dismissed) activity = "removed";

  return (
    <div class="row" title={card?.description ?? content.charter?.members[handle]?.description}>
      <Avatar name={member.name} presence={presence} />
      <div class="grow">
        <a class="author clip" href={hubAgent ? url`#/agents/${hubAgent}` : undefined}>
          {member.name}
        </a>
        <p class="dim clip">{[roleOf(member), activity].filter(Boolean).join(" · ")}</p>
      </div>
    </div>
  );
}

function roleOf(member: MemberView) {
  if (member.person) return "person";
  return member.speaks ? "author" : "validator";
}
