// Formats numbers, costs, times and sizes for display.
import type { Approvers, Usage } from "./api/protocol";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });
const UTC_DATE = new Intl.DateTimeFormat(undefined, {
  day: "numeric",
  month: "short",
  timeZone: "UTC",
});

export const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);
export const tokensOf = (usage: Usage) => usage.input_tokens + usage.output_tokens;

export const formatCount = (count: number) => COMPACT.format(count);
export const formatDollars = (usd: number) => `$${usd.toFixed(usd && usd < 0.1 ? 4 : 2)}`;
export const formatPercent = (share: number) => `${Math.round(share * 100)}%`;
export const formatUtcDate = (time: number) => UTC_DATE.format(time);
export const formatJson = (value: unknown) => JSON.stringify(value, null, 2);

export const pluralise = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

type Priced = Pick<Usage, "usd" | "unpriced" | "estimated">;

export const aboutIfEstimated = (parts: Priced[]) =>
  parts.some((part) => part.estimated) ? "about " : "";

/** Format the total price. A sum that leaves some calls out is never given as the total. */
export function formatPrice(parts: Priced[]) {
  if (parts.some((part) => part.unpriced)) return "price unknown";
  return `${aboutIfEstimated(parts)}${formatDollars(sum(parts.map((part) => part.usd)))}`;
}

/** Format the total of the usages, as in "1.2K tokens · $0.0040 · partly replayed". */
export function formatCost(usages: Usage[]) {
  const tokens = sum(usages.map(tokensOf));
  const replayed = sum(usages.map((usage) => usage.replayed?.tokens ?? 0));
  const parts = [`${aboutIfEstimated(usages)}${formatCount(tokens)} tokens`];
  if (usages.some((usage) => usage.usd || usage.unpriced)) parts.push(formatPrice(usages));
  if (replayed) parts.push(replayed < tokens ? "partly replayed" : "replayed");
  return parts.join(" · ");
}

/** Format the time of day, with the date unless that is today. */
export function formatTime(time: number) {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  return isToday ? TIME.format(time) : `${DATE.format(time)}, ${TIME.format(time)}`;
}

export function formatDuration(milliseconds: number) {
  const seconds = milliseconds / 1000;
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 100) return `${seconds.toFixed(0)} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

export function formatBytes(size: number) {
  if (size < 1000) return `${size} B`;
  if (size < 1e6) return `${Math.round(size / 1000)} kB`;
  return `${(size / 1e6).toFixed(1)} MB`;
}

export const formatApprovers = ({ people, roles }: Approvers) =>
  `${people === 1 ? "1 person" : `${people} people`} with the role ${roles.join(" or ")}`;
