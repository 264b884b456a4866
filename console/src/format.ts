import type { Approvers, Usage } from "./api/protocol";

const compactly = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const calendar = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });
const utc = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", timeZone: "UTC" });

export const compact = (count: number) => compactly.format(count);
export const dollars = (usd: number) => `$${usd.toFixed(usd && usd < 0.1 ? 4 : 2)}`;
export const percent = (share: number) => `${Math.round(share * 100)}%`;
export const plural = (count: number, thing: string) =>
  `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
export const day = (time: number) => utc.format(time);
export const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

export interface Cost {
  tokens: number;
  usd: number;
  /** How many of the tokens came from a recording. */
  replayed?: number;
}

export const costOf = (usage: Usage): Cost => ({
  tokens: usage.input_tokens + usage.output_tokens,
  usd: usage.usd,
  replayed: usage.replayed?.tokens,
});

export function cost({ tokens, usd, replayed }: Cost) {
  const mark = replayed && (replayed < tokens ? "partly replayed" : "replayed");
  const parts = [`${compact(Math.round(tokens))} tokens`, usd && dollars(usd), mark];
  return parts.filter(Boolean).join(" · ");
}

export function moment(time: number) {
  const today = new Date(time).toDateString() === new Date().toDateString();
  return today ? clock.format(time) : `${calendar.format(time)}, ${clock.format(time)}`;
}

export function duration(milliseconds: number) {
  const seconds = milliseconds / 1000;
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export const bytes = (size: number) =>
  size < 1000
    ? `${size} B`
    : size < 1e6
      ? `${Math.round(size / 1000)} kB`
      : `${(size / 1e6).toFixed(1)} MB`;

export const approvers = ({ people, roles }: Approvers) =>
  `${people === 1 ? "1 person" : `${people} people`} with the role ${roles.join(" or ")}`;

export const json = (value: unknown) => JSON.stringify(value, null, 2);
