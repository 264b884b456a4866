// The tab that charts spending and pass rates by day.
import { ChartColumn } from "lucide-preact";
import type { Total } from "../../api/protocol";
import { EmptyState, WhenLoaded } from "../../components/Page";
import { Stat } from "../../components/values";
import { formatCount, formatDollars, formatPercent, formatUtcDate, sum } from "../../format";
import { usePolled } from "../../hooks/usePolled";

export const TREND_DAYS = 30;
const DAY_MS = 86_400_000;

const sumOf = (totals: Total[], field: Exclude<keyof Total, "team">) =>
  sum(totals.map((total) => total[field]));
const passRate = (totals: Total[]) => sumOf(totals, "delivered") / sumOf(totals, "finished");

export function TotalStats({ totals }: { totals: Total[] }) {
  const rooms = sumOf(totals, "rooms");
  return (
    <div class="stats">
      <Stat label="rooms">{formatCount(rooms)}</Stat>
      <Stat label="pass rate">
        {sumOf(totals, "finished") ? formatPercent(passRate(totals)) : "–"}
      </Stat>
      <Stat label="tokens">{formatCount(sumOf(totals, "tokens"))}</Stat>
      <Stat label="spent">{formatDollars(sumOf(totals, "usd"))}</Stat>
    </div>
  );
}

export const Trends = () => (
  <WhenLoaded loaded={usePolled<Total[]>(`/totals?days=${TREND_DAYS}`, 30)}>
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
            title="Dollars"
            totals={totals}
            measure={(some) => sumOf(some, "usd")}
            format={formatDollars}
          />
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
      <figcaption class="row">
        <b class="grow">{title}</b> <span class="dim">up to {format(highest)}</span>
      </figcaption>
      <div class={`chart ${fixedMax ? "good" : "info"}`}>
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
