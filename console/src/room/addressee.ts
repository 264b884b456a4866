// Works out whom a room's goal was given to, so that they can be asked again.
import { UNLISTED_TEAMS } from "../api/names";
import type { Charter } from "../api/protocol";

/** Return the handle of the hub's agent that serves the room's team, if it is a hub's team. */
const servedBy = (charter: Charter) =>
  Object.values(charter.members).find((member) => member.part)?.agent ?? undefined;

/** Return the `team` of a new room for the same team, unless its asker brought it along. */
export function addresseeOf(charter: Charter) {
  const server = servedBy(charter);
  if (server) return server === UNLISTED_TEAMS ? charter.source : server;
  const [author, ...others] = Object.values(charter.members).filter((member) => member.speaks);
  const wasAskedAlone = !others.length && !charter.source;
  return (wasAskedAlone && author?.agent) || undefined;
}
