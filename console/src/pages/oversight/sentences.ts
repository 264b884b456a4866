// Says in a sentence what an event's actor did.
import { type Event, isReadable, type ReadableEvent } from "../../api/protocol";

const because = (reason: string) => (reason ? `: ${reason.slice(0, 200)}` : "");

export function describeEvent(event: Event) {
  const sentence = isReadable(event) ? describe(event) : undefined;
  return sentence ?? `${event.kind[0]?.toUpperCase()}${event.kind.slice(1)}`;
}

function describe({ kind, body }: ReadableEvent) {
  switch (kind) {
    case "quarantined":
      if (body.lifted) return `Lifted the quarantine of ${body.handle}`;
      return `Quarantined ${body.handle}${because(body.reason)}`;
    case "stopped":
      return body.lifted ? "Let the hub go on" : `Stopped the hub${because(body.reason)}`;
    case "alerted":
      return `Raised the alert ${body.rule}${body.agent ? ` about ${body.agent}` : ""}`;
    case "enacted":
      return "Set the policy";
    case "issued":
      if (body.use === "token") return `Gave ${body.name} a token with the role ${body.role}`;
      return body.use === "ticket" ? `Made a sign-in link for ${body.name}` : "Signed in";
    case "revoked":
      return body.digest ? `Ended a sign-in of ${body.name}` : `Revoked the tokens of ${body.name}`;
    case "registered":
      return `Joined ${body.card.handle} to the hub`;
    case "left":
      return `Removed ${body.handle} from the hub`;
    case "opened":
      return `Opened a room for the team ${body.charter.team}`;
    case "branched":
      return `Branched this room from room ${body.room}`;
    case "teamsaved":
      return `Saved version ${body.number} of the team ${body.team}`;
    case "teamdeleted":
      return `Deleted the team ${body.team}`;
    case "asked":
      return `Set the goal${because(body.goal)}`;
    case "given":
      return `Gave the input ${body.name}`;
    case "offered":
      return `Offered work ${body.work} to ${body.to}`;
    case "leased":
      return `Began work ${body.work}`;
    case "dropped":
      return `Took back work ${body.work}${because(body.reason)}`;
    case "called":
      return `Called ${body.call.model}`;
    case "acted":
      return `Used the tool ${body.intent.tool}`;
    case "observed":
      return body.observation.failed ? "Got an error from a tool" : "Got a tool's result";
    case "said":
      return `Spoke${body.to ? ` to ${body.to}` : ""}${because(body.text)}`;
    case "assigned":
      return `Gave ${body.to ?? "anyone"} the task ${body.task}`;
    case "drafted":
      return `Handed in draft ${body.draft}`;
    case "judged":
      return `Checked draft ${body.draft} with ${body.check}: ${body.outcome}`;
    case "passed":
      return `Let draft ${body.draft} through`;
    case "rejected":
      return `Sent draft ${body.draft} back`;
    case "ruled":
      return `${body.approves ? "Approved" : "Refused"}${because(body.text)}`;
    case "guided":
      return `Gave guidance${because(body.text)}`;
    case "paused":
      return `Paused the room${because(body.reason)}`;
    case "resumed":
      return "Resumed the room";
    case "ended":
      return `Ended the room as ${body.status}${because(body.reason)}`;
    case "erased":
      return "Erased the room";
  }
}
