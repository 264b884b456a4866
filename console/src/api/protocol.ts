// The types of what the hub sends. `schema.d.ts` is generated from the protocol's JSON Schema.
import type * as schema from "./schema";

export type * from "./schema";

type Facts = {
  [Name in keyof schema.Protocol as Lowercase<Name>]: schema.Protocol[Name];
};
type Kind =
  | ("opened" | "recalled" | "given" | "asked" | "offered" | "leased" | "called" | "thought")
  | ("acted" | "observed" | "dropped" | "said" | "moved" | "assigned" | "closed" | "polled")
  | ("voted" | "decided" | "questioned" | "replied" | "waiting" | "scouted" | "stored")
  | ("spawned" | "charged" | "drafted" | "judged" | "passed" | "rejected" | "ended" | "resumed")
  | ("paused" | "guided" | "dismissed" | "replaced" | "ruled" | "erased" | "alerted")
  | ("quarantined" | "stopped" | "enacted" | "issued" | "revoked" | "registered" | "left")
  | ("snapshotted" | "branched" | "teamsaved" | "teamdeleted");

/** An event whose body this user may see. Its `kind` determines the type of its body. */
export type ReadableEvent<K extends Kind = Kind> = {
  [Each in K]: Omit<schema.Event, "kind" | "body"> & { kind: Each; body: Facts[Each] };
}[K];

export const isReadable = (event: schema.Event): event is schema.Event & ReadableEvent =>
  event.body !== null;

/** Use an event's outline as its body, if the body is withheld from this user. */
export const withOutline = (event: schema.Event): schema.Event => ({
  ...event,
  body: event.body ?? event.outline ?? null,
});

export type Status = schema.Summary["status"];
