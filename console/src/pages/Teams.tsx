// The page that describes each team that the user may ask.

import { url } from "../api/client";
import type { OfferedTeam, Total } from "../api/protocol";
import { Badge, EvidenceBadge } from "../components/Badge";
import { CertificateLine } from "../components/CertificateLine";
import { FlowDiagram } from "../components/FlowDiagram";
import { Page, WhenLoaded } from "../components/Page";
import { usePolled } from "../hooks/usePolled";
import { AgentHeading } from "./Agents";
import { NoTeams } from "./NewGoal";
import { TotalStats, TREND_DAYS } from "./oversight/Trends";

const POLL_SECONDS = 10;

export function Teams() {
  const teams = usePolled<OfferedTeam[]>("/teams", POLL_SECONDS);
  return (
    <Page
      title="Teams"
      subtitle={`The teams that this hub offers you. The figures cover the last ${TREND_DAYS} days.`}
    >
      <WhenLoaded loaded={teams}>
        {(teams) =>
          teams.length ? (
            teams.map((team) => <TeamCard key={team.card.handle} team={team} />)
          ) : (
            <NoTeams />
          )
        }
      </WhenLoaded>
    </Page>
  );
}

function TeamCard({ team: { card, charter, certificate } }: { team: OfferedTeam }) {
  // Another team may have the same name, and this one may be a member of others.
  const path = url`/totals?days=${TREND_DAYS}&agent=${card.handle}`;
  const withIt = usePolled<Total[]>(path, POLL_SECONDS).data ?? [];
  const totals = withIt.filter((total) => total.team === charter.team);
  const speakers = Object.entries(charter.members).filter(([, member]) => member.speaks);
  return (
    <article class="card team">
      <div class="stack">
        <AgentHeading agent={card} />
        <p>{card.description}</p>
        <h3>Members</h3>
        <p class="row wrap">
          {speakers.map(([handle, member]) => (
            <Badge key={handle} tone={member.seated ? "info" : "plain"} title={member.description}>
              {member.name}
              {member.seated ? "" : ", in reserve"}
            </Badge>
          ))}
        </p>
        <h3>Checks</h3>
        <p class="row wrap">
          {charter.checks.map((check) => (
            <EvidenceBadge key={check.name} kind={check.kind}>
              {check.name}: {check.kind}
            </EvidenceBadge>
          ))}
          {!charter.checks.length && <Badge tone="warn">none: its answers are not checked</Badge>}
        </p>
        {certificate && <CertificateLine certificate={certificate} />}
        <TotalStats totals={totals} />
        <p>
          <a class="button primary" href={url`#/new/${card.handle}`}>
            Give it a goal
          </a>
        </p>
      </div>
      <FlowDiagram flow={charter.flow} members={charter.members} />
    </article>
  );
}
