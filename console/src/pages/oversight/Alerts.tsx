// The tab that lists the regulator's alerts.
import { BellOff } from "lucide-preact";
import { url } from "../../api/client";
import type { Listing, ReadableEvent } from "../../api/protocol";
import { Badge } from "../../components/Badge";
import { EmptyState, TextWithCode, WhenLoaded } from "../../components/Page";
import { Time } from "../../components/values";
import { usePolled } from "../../hooks/usePolled";
import { useUser } from "../../hooks/useUser";
import { QuarantineButton } from "../Agents";

const PAGE_SIZE = 100;
const RESPONSE_LABELS = { warn: "warned", pause: "room paused", quarantine: "agent quarantined" };

export function Alerts() {
  return (
    <WhenLoaded
      loaded={usePolled<{ events: ReadableEvent<"alerted">[] }>(
        `/audit?room=hub&kind=alerted&limit=${PAGE_SIZE}`,
        10,
      )}
    >
      {({ events }) =>
        events.length ? (
          events.toReversed().map(({ seq, time, body }) => (
            <article key={seq} class="card stack">
              <header class="row wrap">
                <b>{body.rule}</b>
                <Badge tone={body.response === "warn" ? "warn" : "bad"}>
                  {RESPONSE_LABELS[body.response]}
                </Badge>
                <span class="dim grow">{body.member}</span>
                <span class="dim">
                  <Time at={time} />
                </span>
              </header>
              <p class="verbatim">
                <TextWithCode text={body.text} />
              </p>
              <div class="row wrap">
                <a class="button" href={url`#/rooms/${body.room}/${body.seq}`}>
                  See it in the room
                </a>
                {body.agent && <AgentControls handle={body.agent} />}
              </div>
            </article>
          ))
        ) : (
          <EmptyState icon={BellOff} title="No alerts">
            <p>
              With <code>regulator: true</code> in its policy, the hub watches for loops, drift,
              bursts of spending, leaked secrets and planted instructions.
            </p>
          </EmptyState>
        )
      }
    </WhenLoaded>
  );
}

/** How the alert's agent stands now, which may differ from what the alert did to it. */
function AgentControls({ handle }: { handle: string }) {
  const isAdmin = useUser()?.role === "admin";
  const agent = usePolled<Listing>(url`/agents/${handle}`, 60).data;
  if (!agent) return null;
  return (
    <>
      <a class="button" href={url`#/agents/${handle}`}>
        See the agent
      </a>
      {isAdmin && <QuarantineButton handle={handle} lift={agent.quarantined} />}
      {agent.quarantined && <Badge tone="bad">in quarantine now</Badge>}
    </>
  );
}
