import { url } from "../api/client";
import type { OfferedTeam, Total } from "../api/protocol";
import { Diagram } from "../components/FlowDiagram";
import { Await, Badge, Page } from "../components/Page";
import { usePolled } from "../hooks/usePolled";
import { EVIDENCE } from "../room/conversation/DraftCard";
import { Heading } from "./Agents";
import { NoTeams } from "./NewGoal";
import { DAYS, Figures } from "./oversight/Trends";

export function Teams() {
  const teams = usePolled<OfferedTeam[]>("/teams", 10);
  const totals = usePolled<Total[]>(`/totals?days=${DAYS}`, 10).data ?? [];
  return (
    <Page
      title="Teams"
      lead={`Those that this hub offers you. The figures are of the last ${DAYS} days.`}
    >
      <Await loaded={teams}>
        {(teams) =>
          teams.length ? (
            teams.map((team) => (
              <Team
                key={team.card.handle}
                team={team}
                totals={totals.filter((total) => total.team === team.charter.team)}
              />
            ))
          ) : (
            <NoTeams />
          )
        }
      </Await>
    </Page>
  );
}

function Team({ team: { card, charter }, totals }: { team: OfferedTeam; totals: Total[] }) {
  const authors = Object.entries(charter.members).filter(([, member]) => member.speaks);
  return (
    <article class="card team">
      <div class="stack">
        <Heading agent={card} />
        <p>{card.description}</p>
        <h3>Members</h3>
        <p class="row wrap">
          {authors.map(([handle, member]) => (
            <Badge key={handle} tone={member.seated ? "info" : "plain"} title={member.description}>
              {member.name}
              {member.seated ? "" : ", in reserve"}
            </Badge>
          ))}
        </p>
        <h3>Checks</h3>
        <p class="row wrap">
          {charter.checks.map((check) => (
            <Badge key={check.name} tone="good" title={EVIDENCE[check.kind]}>
              {check.name}: {check.kind}
            </Badge>
          ))}
          {!charter.checks.length && <Badge tone="warn">none: its answers are not checked</Badge>}
        </p>
        <Figures totals={totals} />
        <p>
          <a class="button primary" href={url`#/new/${card.handle}`}>
            Give it a goal
          </a>
        </p>
      </div>
      <Diagram charter={charter} />
    </article>
  );
}
