// Ties a working copy to the team that is saved on the hub.
import { post, requestJson, url } from "../api/client";
import type { SavedTeam, StoredText, TeamSaved } from "../api/protocol";
import { usePolled } from "../hooks/usePolled";
import type { Content, WorkingCopies, WorkingCopy } from "./useWorkingCopy";

/** Stands for a team that is not saved yet. No handle begins like this. */
export const UNSAVED = "~new";

export async function readVersion({ source, layout }: TeamSaved): Promise<Content> {
  const { text } = await requestJson<StoredText>("GET", url`/builder/texts/${source}`);
  return { text, layout };
}

export function useSavedTeam(team: string, copies: WorkingCopies) {
  const loaded = usePolled<SavedTeam>(team === UNSAVED ? null : url`/builder/teams/${team}`, 3);
  const saved = loaded.data?.handle === team ? loaded.data : undefined;
  const newest = saved?.versions.at(-1);
  const current = () => copies.get(team) as WorkingCopy;

  /** Save the next version. Under another name it is another team, which is then edited. */
  async function save(after = current().after) {
    const { text, layout } = current();
    const body = { text, layout, team: team === UNSAVED ? "" : team, after };
    const { handle, versions } = await post<SavedTeam>("/builder/teams", body);
    const copy = { ...current(), after: versions.at(-1)?.number ?? 0, clean: { text, layout } };
    copies.move(team, handle, copy);
    if (handle !== team) location.replace(url`#/builder/${handle}`);
  }

  async function restore(version: TeamSaved) {
    const content = await readVersion(version);
    copies.change(team, content);
    if (version.number === newest?.number) {
      copies.put(team, { ...current(), after: version.number, clean: content });
    }
  }

  return { saved, newest, error: loaded.error, save, restore };
}
