// Looks up the text that the hub's view of a room leaves out.
//
// The view has statuses and numbers but no text, so that every reader may see it. Text comes from
// the events, which the hub has already filtered for this reader.
import type { Assigned, Charter, Ended, ReadableEvent } from "../api/protocol";

export interface RoomContent {
  goal: string;
  /** Absent if the room is erased, or the reader only owns one of its members. */
  charter?: Charter;
  /** How the room last ended, even if it has been resumed since. */
  ending?: Ended;
  /** The room that this one is a branch of. */
  original?: string;
  hasWorkspace?: boolean;
  isFollowUp?: boolean;
  tasks: Map<string, Assigned>;
  sharedState: Map<string, unknown>;
}

export function readContent(events: ReadableEvent[]): RoomContent {
  const content: RoomContent = { goal: "", tasks: new Map(), sharedState: new Map() };
  for (const { kind, body } of events) {
    switch (kind) {
      case "opened":
      case "resumed":
        content.charter = body.charter ?? content.charter;
        break;
      case "branched":
        content.original = body.room;
        break;
      case "recalled":
        content.isFollowUp = true;
        break;
      case "snapshotted":
        content.hasWorkspace = true;
        break;
      case "asked":
        content.goal = body.goal;
        break;
      case "ended":
        content.ending = body;
        break;
      case "erased":
        content.goal = "An erased room";
        break;
      case "assigned":
        content.tasks.set(body.task, body);
        break;
      case "stored":
        if (body.value === null) content.sharedState.delete(body.key);
        else content.sharedState.set(body.key, body.value);
    }
  }
  return content;
}
