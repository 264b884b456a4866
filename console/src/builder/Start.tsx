// The builder's first page: the saved teams, and the three ways to start a new one.
import { FilePlus2, Sparkles } from "lucide-preact";
import { useState } from "preact/hooks";
import { requestJson, url } from "../api/client";
import type { Palette, Result, SavedTeam } from "../api/protocol";
import { Avatar } from "../components/Avatar";
import { Badge } from "../components/Badge";
import { KeptTextarea } from "../components/KeptTextarea";
import { ErrorMessage, Page } from "../components/Page";
import { pluralise } from "../format";
import { submitOnEnter, useAction } from "../hooks/useAction";
import { usePolled } from "../hooks/usePolled";
import { usePostOnce } from "../hooks/usePostOnce";
import { withoutFence } from "./file/TeamFile";
import { UNSAVED } from "./useSavedTeam";

const BLANK = `name: my team
agents:
  writer:
    instructions: Reply with what is asked for, and nothing else.
`;

interface Props {
  palette: Palette;
  hasUnsaved: boolean;
  onStart: (text: string, isOwnWork?: boolean) => void;
}

export function Start({ palette, hasUnsaved, onStart }: Props) {
  const saved = usePolled<SavedTeam[]>("/builder/teams").data ?? [];
  return (
    <Page
      title="Builder"
      subtitle="Make a team, see what its checks catch, and offer it on the hub."
    >
      {hasUnsaved && (
        <a class="card needs-attention" href={`#/builder/${UNSAVED}`}>
          Go on with the team that you have not saved
        </a>
      )}
      {saved.length > 0 && <h2>Saved teams</h2>}
      <div class="grid" hidden={!saved.length}>
        {saved.map(({ handle, versions, offered }) => (
          <a key={handle} class="card choice" href={url`#/builder/${handle}`}>
            <Avatar name={handle} />
            <div>
              <b>{versions.at(-1)?.name}</b>
              <p class="dim">{pluralise(versions.length, "version")}</p>
              {offered && <Badge tone="good">version {offered} on offer</Badge>}
            </div>
          </a>
        ))}
      </div>
      <h2>Start from a sentence</h2>
      <Sentence drafter={palette.drafter} onDrafted={(text) => onStart(text, true)} />
      <h2>Or from nothing, or a template</h2>
      <div class="grid">
        <button type="button" class="card choice" onClick={() => onStart(BLANK)}>
          <FilePlus2 size={32} strokeWidth={1.2} />
          <span>
            <b>From nothing</b>
            <span class="dim">One member, whose answer a judge checks</span>
          </span>
        </button>
        {palette.starters.map(({ name, description, text }) => (
          <button key={name} type="button" class="card choice" onClick={() => onStart(text)}>
            <Avatar name={name} />
            <span>
              <b>{name}</b>
              <span class="dim">{description}</span>
            </span>
          </button>
        ))}
      </div>
    </Page>
  );
}

/** The draft is the answer of a room, whose check is the builder's own review. */
function Sentence({ drafter, onDrafted }: { drafter: string; onDrafted: (text: string) => void }) {
  const { busy, error, onSubmit } = useAction();
  const postOnce = usePostOnce();
  const [room, setRoom] = useState<string>();
  const draft = onSubmit(async (fields, form) => {
    const goal = `Write the file of a team for this: ${fields.get("sentence")}`;
    let result = await postOnce("/rooms", { team: drafter, goal });
    setRoom(result.room);
    while (result.status === "running" && form.isConnected) {
      result = await requestJson<Result>("GET", url`/rooms/${result.room}?wait=20`);
    }
    if (!form.isConnected) return;
    if (!result.answer) throw new Error(`No draft came of it. ${result.reason}`);
    form.reset();
    onDrafted(`${withoutFence(result.answer).trim()}\n`);
  });
  return (
    <form class="card stack" onSubmit={draft}>
      <div class="row wrap">
        <KeptTextarea
          keptAs="sentence"
          name="sentence"
          class="grow"
          rows={2}
          required
          aria-label="What the team is for"
          placeholder="A writer drafts a product description, and an editor cuts it to 60 words"
          onKeyDown={submitOnEnter}
        />
        <button type="submit" class="primary" disabled={busy}>
          <Sparkles /> Draft it
        </button>
      </div>
      <ErrorMessage error={error} />
      {room && (busy || error) && (
        <p class="dim" role="status">
          {busy && <span class="pulse" />}
          {busy && "A model is writing it. "}
          <a href={url`#/rooms/${room}`}>See its room</a>
        </p>
      )}
    </form>
  );
}
