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
  | ("paused" | "guided" | "dismissed" | "replaced" | "ruled" | "erased" | "alerted");

/** An event whose body this reader may see. Its `kind` tells the body's type. */
export type Known<K extends Kind = Kind> = {
  [Each in K]: Omit<schema.Event, "kind" | "body"> & { kind: Each; body: Facts[Each] };
}[K];

export const isKnown = (event: schema.Event): event is schema.Event & Known => event.body !== null;

/** An asker follows a room by the outlines of the events that are withheld from them. */
export const withOutline = (event: schema.Event): schema.Event => ({
  ...event,
  body: event.body ?? event.outline ?? null,
});

export type Status = schema.Summary["status"];
export type Role = schema.Welcome["role"];
