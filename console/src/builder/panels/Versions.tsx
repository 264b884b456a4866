// Lists a saved team's versions, to offer one on the hub or to go back to one.
import { requestJson, url } from "../../api/client";
import type { SavedTeam, TeamSaved } from "../../api/protocol";
import { ActionButton } from "../../components/ActionButton";
import { Badge } from "../../components/Badge";
import { Time } from "../../components/values";

interface Props {
  saved: SavedTeam;
  onRestore: (version: TeamSaved) => Promise<void>;
  onDeleted: () => void;
}

export function Versions({ saved, onRestore, onDeleted }: Props) {
  const path = url`/builder/teams/${saved.handle}`;
  const offer = (version: number) => () =>
    requestJson("PUT", `${path}/offer`, { body: { version } });
  return (
    <div class="stack sheet">
      <p class="dim">
        New rooms get the version on offer. A room keeps the one that it began with.
      </p>
      {saved.versions.toReversed().map((version) => (
        <article
          key={version.number}
          class="card row wrap"
          aria-label={`Version ${version.number}`}
        >
          <b>Version {version.number}</b>
          {saved.offered === version.number && <Badge tone="good">on offer</Badge>}
          <span class="dim grow">
            by {version.by}, <Time at={version.time} />
          </span>
          <ActionButton action={() => onRestore(version)}>Edit</ActionButton>
          {saved.offered === version.number ? (
            <ActionButton action={() => requestJson("DELETE", `${path}/offer`)}>
              Withdraw
            </ActionButton>
          ) : (
            <ActionButton action={offer(version.number)}>Offer on the hub</ActionButton>
          )}
        </article>
      ))}
      <div class="row wrap">
        {saved.offered && (
          <a class="button primary" href={url`#/new/${saved.handle}`}>
            Give it a goal
          </a>
        )}
        <span class="grow" />
        <ActionButton
          action={() => requestJson("DELETE", path).then(onDeleted)}
          confirmation={`Delete ${saved.handle}, with all its versions and cases?`}
        >
          Delete the team
        </ActionButton>
      </div>
    </div>
  );
}
