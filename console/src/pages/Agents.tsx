// The pages that search the hub's agents and show one agent.
import { SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import { hubUrl, requestJson, url } from "../api/client";
import type { FoundAgents, Listing } from "../api/protocol";
import { ActionButton } from "../components/ActionButton";
import { Avatar, presenceOf } from "../components/Avatar";
import { Badge } from "../components/Badge";
import { Copyable } from "../components/Copyable";
import { EmptyState, Page, WhenLoaded } from "../components/Page";
import { RoomList } from "../components/RoomList";
import { Stat } from "../components/values";
import { formatPercent } from "../format";
import { useDebounced } from "../hooks/useDebounced";
import { usePolled } from "../hooks/usePolled";
import { useUser } from "../hooks/useUser";

const MAX_RESULTS = 60;

export function Agents() {
  const [query, setQuery] = useState("");
  const found = usePolled<FoundAgents>(url`/agents?q=${useDebounced(query)}&limit=${MAX_RESULTS}`);
  return (
    <Page title="Agents" subtitle="Describe a task to see how the hub ranks its agents for it.">
      <input
        type="search"
        aria-label="Search agents"
        placeholder="Translate a contract into German"
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <WhenLoaded loaded={found}>
        {({ agents, method, note }) => (
          <>
            {note && (
              <p class="dim">
                {method === "lexical" && "The search was by words only. "}
                {note}
              </p>
            )}
            {!agents.length && (
              <EmptyState icon={SearchX} title="No agent fits">
                <p>Try other words, or join one.</p>
              </EmptyState>
            )}
            <div class="grid">
              {agents.map((agent) => (
                <a key={agent.handle} class="card stack" href={url`#/agents/${agent.handle}`}>
                  <AgentHeading agent={agent} />
                  <p class="grow clamp">{agent.description}</p>
                  <p class="row wrap">
                    {method !== "none" && <Badge tone="info">score {agent.score.toFixed(2)}</Badge>}
                    <RecordBadges agent={agent} />
                  </p>
                </a>
              ))}
            </div>
            {agents.length === MAX_RESULTS && (
              <p class="dim">These are the first {MAX_RESULTS}. Search to find others.</p>
            )}
          </>
        )}
      </WhenLoaded>
      <section class="card stack">
        <h2>Join an agent</h2>
        <p>
          It can be a function or another framework's agent, on any machine. It needs a token with
          the role agent, which an admin creates.
        </p>
        <Copyable text={`MOOTHALL_TOKEN=… moothall join app.py:agent --hub ${hubUrl()}`} />
      </section>
    </Page>
  );
}

export const AgentHeading = ({ agent }: { agent: Listing }) => (
  <header class="row">
    <Avatar name={agent.name} presence={presenceOf(agent)} />
    <div class="grow">
      <bdi class="author clip">{agent.name}</bdi>
      <p class="dim clip">
        {agent.kind} of {agent.owner} ·{" "}
        {agent.locked_out ? "its owner has no valid token" : presenceOf(agent)}
      </p>
    </div>
  </header>
);

function RecordBadges({
  agent: { kind, record, security_level, quarantined },
}: {
  agent: Listing;
}) {
  const hasDrafts = record.passed + record.rejected > 0;
  return (
    <>
      {quarantined && <Badge tone="bad">quarantined</Badge>}
      {hasDrafts && (
        <Badge>
          trust {formatPercent(record.trust)} ± {formatPercent(record.uncertainty)}
        </Badge>
      )}
      {record.vouched > 0 && kind !== "team" && (
        <Badge>
          {record.overturned} of {record.vouched} passes overturned
        </Badge>
      )}
      {!hasDrafts && (!record.vouched || kind === "team") && <Badge>new</Badge>}
      <Badge tone={security_level === 4 ? "good" : "plain"}>
        {security_level === null ? "not assessed" : `security level ${security_level}`}
      </Badge>
    </>
  );
}

export function AgentPage({ handle }: { handle: string }) {
  const card = usePolled<Listing>(url`/agents/${handle}`);
  const user = useUser();
  return (
    <Page title={card.data?.name ?? handle}>
      <WhenLoaded loaded={card}>
        {(agent) => (
          <>
            <section class="card stack">
              <AgentHeading agent={agent} />
              <p class="verbatim">{agent.description}</p>
              <p class="row wrap">
                <RecordBadges agent={agent} />
                {agent.skills.map((skill) => (
                  <Badge key={skill} tone="info">
                    {skill}
                  </Badge>
                ))}
              </p>
              <div class="row wrap">
                {agent.kind !== "validator" &&
                  !agent.locked_out &&
                  !agent.quarantined &&
                  user?.role !== "auditor" && (
                    <a class="button primary" href={url`#/new/${handle}`}>
                      Give it a goal
                    </a>
                  )}
                {user?.role === "admin" && (
                  <QuarantineButton handle={handle} lift={agent.quarantined} />
                )}
              </div>
            </section>
            <div class="stats">
              <Stat label={`trust, give or take ${formatPercent(agent.record.uncertainty)}`}>
                {formatPercent(agent.record.trust)}
              </Stat>
              <Stat label="drafts passed">{agent.record.passed}</Stat>
              <Stat label="drafts rejected">{agent.record.rejected}</Stat>
              <Stat label="security level, of 4">{agent.security_level ?? "–"}</Stat>
            </div>
            <h2>Recent rooms</h2>
            <div class="card">
              <RoomList
                filter={url`agent=${handle}`}
                initialLimit={10}
                emptyText="This agent has not been in any of your rooms."
              />
            </div>
          </>
        )}
      </WhenLoaded>
    </Page>
  );
}

export function QuarantineButton({ handle, lift }: { handle: string; lift: boolean }) {
  const path = url`/agents/${handle}/quarantine`;
  return lift ? (
    <ActionButton action={() => requestJson("DELETE", path)}>Lift the quarantine</ActionButton>
  ) : (
    <ActionButton
      action={(reason) => requestJson("PUT", path, { body: { reason } })}
      confirmation={`This takes all work away from ${handle}. What is the reason?`}
      asksWhy
    >
      Quarantine
    </ActionButton>
  );
}
