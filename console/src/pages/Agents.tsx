import { SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, hubUrl, url } from "../api/client";
import type { Found, Listing } from "../api/protocol";
import {
  ActionButton,
  Avatar,
  Await,
  Badge,
  Copyable,
  Empty,
  Figure,
  Page,
} from "../components/Page";
import { RoomList } from "../components/RoomList";
import { percent } from "../format";
import { useMe, usePolled, useSettled } from "../hooks/usePolled";

const SHOWN = 60;

export function Agents() {
  const [query, setQuery] = useState("");
  const found = usePolled<Found>(url`/agents?q=${useSettled(query)}&limit=${SHOWN}`);
  return (
    <Page title="Agents" lead="Describe a task, and see them as the hub ranks them for it.">
      <input
        type="search"
        aria-label="Search agents"
        placeholder="Translate a contract into German"
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <Await loaded={found}>
        {({ agents, method, note }) => (
          <>
            {note && (
              <p class="dim">
                {method === "lexical" && "The search was by words only. "}
                {note}
              </p>
            )}
            {!agents.length && (
              <Empty icon={SearchX} title="No agent fits">
                <p>Try other words, or join one.</p>
              </Empty>
            )}
            <div class="grid">
              {agents.map((agent) => (
                <a key={agent.handle} class="card stack" href={url`#/agents/${agent.handle}`}>
                  <Heading agent={agent} />
                  <p class="grow clamp">{agent.description}</p>
                  <p class="row wrap">
                    {method !== "none" && <Badge tone="info">score {agent.score.toFixed(2)}</Badge>}
                    <Standing agent={agent} />
                  </p>
                </a>
              ))}
            </div>
            {agents.length === SHOWN && (
              <p class="dim">These are the first {SHOWN}. Search to find others.</p>
            )}
          </>
        )}
      </Await>
      <section class="card stack">
        <h2>Join an agent</h2>
        <p>
          It can be a function or another framework's agent, on any machine. It needs a token with
          the role agent, which an admin makes.
        </p>
        <Copyable text={`MOOTHALL_TOKEN=… moothall join app.py:agent --hub ${hubUrl()}`} />
      </section>
    </Page>
  );
}

export const Heading = ({ agent }: { agent: Listing }) => (
  <header class="row">
    <Avatar name={agent.name} presence={agent.online ? "online" : "offline"} />
    <div class="grow">
      <bdi class="who clip">{agent.name}</bdi>
      <p class="dim clip">
        {agent.kind} of {agent.owner} · {agent.online ? "online" : "offline"}
      </p>
    </div>
  </header>
);

function Standing({ agent: { kind, record, security_level, quarantined } }: { agent: Listing }) {
  const tried = record.passed + record.rejected > 0;
  return (
    <>
      {quarantined && <Badge tone="bad">quarantined</Badge>}
      {tried && (
        <Badge>
          trust {percent(record.trust)} ± {percent(record.uncertainty)}
        </Badge>
      )}
      {record.vouched > 0 && kind !== "team" && (
        <Badge>
          {record.overturned} of {record.vouched} passes overturned
        </Badge>
      )}
      {!tried && (!record.vouched || kind === "team") && <Badge>new</Badge>}
      <Badge tone={security_level === 4 ? "good" : "plain"}>
        {security_level === null ? "not assessed" : `security level ${security_level}`}
      </Badge>
    </>
  );
}

export function Agent({ handle }: { handle: string }) {
  const card = usePolled<Listing>(url`/agents/${handle}`);
  const me = useMe();
  return (
    <Page title={card.data?.name ?? handle}>
      <Await loaded={card}>
        {(agent) => (
          <>
            <section class="card stack">
              <Heading agent={agent} />
              <p class="verbatim">{agent.description}</p>
              <p class="row wrap">
                <Standing agent={agent} />
                {agent.skills.map((skill) => (
                  <Badge key={skill} tone="info">
                    {skill}
                  </Badge>
                ))}
              </p>
              <div class="row wrap">
                {agent.kind !== "validator" && me?.role !== "auditor" && (
                  <a class="button primary" href={url`#/new/${handle}`}>
                    Give it a goal
                  </a>
                )}
                {me?.role === "admin" && <Quarantine handle={handle} lift={agent.quarantined} />}
              </div>
            </section>
            <div class="figures">
              <Figure label={`trust, give or take ${percent(agent.record.uncertainty)}`}>
                {percent(agent.record.trust)}
              </Figure>
              <Figure label="drafts passed">{agent.record.passed}</Figure>
              <Figure label="drafts rejected">{agent.record.rejected}</Figure>
              <Figure label="security level, of 4">{agent.security_level ?? "–"}</Figure>
            </div>
            <h2>Recent rooms</h2>
            <div class="card">
              <RoomList
                filter={url`agent=${handle}`}
                step={10}
                none="It has been in none of your rooms."
              />
            </div>
          </>
        )}
      </Await>
    </Page>
  );
}

export function Quarantine({ handle, lift }: { handle: string; lift: boolean }) {
  const path = url`/agents/${handle}/quarantine`;
  return lift ? (
    <ActionButton act={() => call("DELETE", path)}>Lift the quarantine</ActionButton>
  ) : (
    <ActionButton
      act={() => call("PUT", path, { body: {} })}
      sure={`Take all work away from ${handle}?`}
    >
      Quarantine
    </ActionButton>
  );
}
