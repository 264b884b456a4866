// The tab that charts spending and pass rates by day.
import { ChartColumn } from "lucide-preact";
import type { Total } from "../../api/protocol";
import { EmptyState, WhenLoaded } from "../../components/Page";
import { Stat, Table } from "../../components/values";
import {
  aboutIfEstimated,
  formatCount,
  formatDollars,
  formatPercent,
  formatPrice,
  formatUtcDate,
  sum,
} from "../../format";
import { usePolled } from "../../hooks/usePolled";

export const TREND_DAYS = 30;
const DAY_MS = 86_400_000;

const sumOf = (totals: Total[], field: "rooms" | "finished" | "delivered" | "tokens" | "usd") =>
  sum(totals.map((total) => total[field]));
const passRate = (totals: Total[]) => sumOf(totals, "delivered") / sumOf(totals, "finished");
const formatPassRate = (totals: Total[]) =>
  sumOf(totals, "finished") ? formatPercent(passRate(totals)) : "–";
const formatTokens = (totals: Total[]) =>
  `${aboutIfEstimated(totals)}${formatCount(sumOf(totals, "tokens"))}`;

export function TotalStats({ totals }: { totals: Total[] }) {
  const rooms = sumOf(totals, "rooms");
  return (
    <div class="stats">
      <Stat label="rooms">{formatCount(rooms)}</Stat>
      <Stat label="pass rate">{formatPassRate(totals)}</Stat>
      <Stat label="tokens">{formatTokens(totals)}</Stat>
      <Stat label="spent">{formatPrice(totals)}</Stat>
    </div>
  );
}

export const Trends = () => (
  <WhenLoaded loaded={usePolled<Total[]>(`/totals?days=${TREND_DAYS}&by_asker=true`, 30)}>
    {(totals) =>
      totals.length ? (
        <>
          <TotalStats totals={totals} />
          <DailyChart
            title="Pass rate"
            totals={totals}
            measure={passRate}
            format={formatPercent}
            fixedMax={1}
          />
          <DailyChart
            title="Tokens"
            totals={totals}
            measure={(some) => sumOf(some, "tokens")}
            format={formatCount}
          />
          <DailyChart
            title={
              totals.some((total) => total.unpriced)
                ? "Dollars, without the models whose price is unknown"
                : "Dollars"
            }
            totals={totals}
            measure={(some) => sumOf(some, "usd")}
            format={formatDollars}
          />
          <Split title="Team" totals={totals} by="team" />
          <Split title="Person" totals={totals} by="asker" />
          <p class="dim">
            Each room counts on the day, in UTC, on which it opened. The pass rate is the share of
            ended rooms that delivered, not counting cancelled rooms.
          </p>
        </>
      ) : (
        <EmptyState icon={ChartColumn} title={`No room in the last ${TREND_DAYS} days`}>
          <p>Spending and pass rates appear here once a room has run.</p>
        </EmptyState>
      )
    }
  </WhenLoaded>
);

/** One row for each team or person, from the one that has used the most tokens. */
function Split({ title, totals, by }: { title: string; totals: Total[]; by: "team" | "asker" }) {
  const names = new Set(totals.map((total) => total[by]));
  const rows = [...names]
    .map((name) => ({ name, own: totals.filter((total) => total[by] === name) }))
    .sort((one, other) => sumOf(other.own, "tokens") - sumOf(one.own, "tokens"));
  return (
    <Table columns={[title, "Rooms", "Pass rate", "Tokens", "Spent"]}>
      {rows.map(({ name, own }) => (
        <tr key={name}>
          <td class="fill">{name}</td>
          <td>{formatCount(sumOf(own, "rooms"))}</td>
          <td>{formatPassRate(own)}</td>
          <td>{formatTokens(own)}</td>
          <td>{formatPrice(own)}</td>
        </tr>
      ))}
    </Table>
  );
}

interface DailyChartProps {
  title: string;
  totals: Total[];
  measure: (totals: Total[]) => number;
  format: (value: number) => string;
  /** The top of the scale, for a rate. Without it, the highest value is the top. */
  fixedMax?: number;
}

function DailyChart({ title, totals, measure, format, fixedMax }: DailyChartProps) {
  const today = Math.max(Math.floor(Date.now() / DAY_MS) * DAY_MS, totals.at(-1)?.day ?? 0);
  const first = today - (TREND_DAYS - 1) * DAY_MS;
  const points = Array.from({ length: TREND_DAYS }, (_, n) => first + n * DAY_MS).map((time) => ({
    time,
    value: measure(totals.filter((total) => total.day === time)),
  }));
  const highest = fixedMax ?? Math.max(...points.map((point) => point.value));
  if (!highest) return null;
  return (
    <figure class="card stack">
      <figcaption>
        <b>{title}</b>
      </figcaption>
      <div class={`chart ${fixedMax ? "good" : "info"}`}>
        <div class="scale dim">
          {[highest, highest / 2, 0].map((value) => (
            <small key={value}>{format(value)}</small>
          ))}
        </div>
        {points.map(({ time, value }) => {
          const label = `${formatUtcDate(time)}: ${Number.isNaN(value) ? "no rooms" : format(value)}`;
          return (
            <span
              key={time}
              role="img"
              aria-label={label}
              title={label}
              class={value || (fixedMax && value === 0) ? "" : "gap"}
              style={{ height: `${((value || 0) / highest) * 100}%` }}
            />
          );
        })}
      </div>
      <p class="row dim">
        <span class="grow">{formatUtcDate(first)}</span> {formatUtcDate(today)}
      </p>
    </figure>
  );
}
