import { ChartColumn } from "lucide-preact";
import type { Total } from "../../api/protocol";
import { Await, Empty, Figure } from "../../components/Page";
import { compact, day, dollars, percent, sum } from "../../format";
import { usePolled } from "../../hooks/usePolled";

export const DAYS = 30;
const DAY = 86_400_000;

const add = (totals: Total[], field: Exclude<keyof Total, "team">) =>
  sum(totals.map((total) => total[field]));
const passRate = (totals: Total[]) => add(totals, "delivered") / add(totals, "finished");

export function Figures({ totals }: { totals: Total[] }) {
  const rooms = add(totals, "rooms");
  return (
    <div class="figures">
      <Figure label="rooms">{compact(rooms)}</Figure>
      <Figure label="pass rate">{add(totals, "finished") ? percent(passRate(totals)) : "–"}</Figure>
      <Figure label="tokens">{compact(add(totals, "tokens"))}</Figure>
      <Figure label="spent">{dollars(add(totals, "usd"))}</Figure>
    </div>
  );
}

export const Trends = () => (
  <Await loaded={usePolled<Total[]>(`/totals?days=${DAYS}`, 30)}>
    {(totals) =>
      totals.length ? (
        <>
          <Figures totals={totals} />
          <Chart title="Pass rate" totals={totals} measure={passRate} show={percent} top={1} />
          <Chart
            title="Tokens"
            totals={totals}
            measure={(some) => add(some, "tokens")}
            show={compact}
          />
          <Chart
            title="Dollars"
            totals={totals}
            measure={(some) => add(some, "usd")}
            show={dollars}
          />
          <p class="dim">
            By the day, in UTC, on which a room opened. The pass rate is the share that delivered of
            those that ended, leaving out cancelled ones.
          </p>
        </>
      ) : (
        <Empty icon={ChartColumn} title={`No room in the last ${DAYS} days`}>
          <p>Spending and pass rates appear here once there is one.</p>
        </Empty>
      )
    }
  </Await>
);

interface Props {
  title: string;
  totals: Total[];
  measure: (totals: Total[]) => number;
  show: (value: number) => string;
  top?: number;
}

function Chart({ title, totals, measure, show, top }: Props) {
  const today = Math.max(Math.floor(Date.now() / DAY) * DAY, totals.at(-1)?.day ?? 0);
  const first = today - (DAYS - 1) * DAY;
  const points = Array.from({ length: DAYS }, (_, n) => first + n * DAY).map((time) => ({
    time,
    value: measure(totals.filter((total) => total.day === time)),
  }));
  const most = top ?? Math.max(...points.map((point) => point.value));
  if (!most) return null;
  return (
    <figure class="card stack">
      <figcaption class="row">
        <b class="grow">{title}</b> <span class="dim">up to {show(most)}</span>
      </figcaption>
      <div class={`chart ${top ? "good" : "info"}`}>
        {points.map(({ time, value }) => {
          const label = `${day(time)}: ${Number.isNaN(value) ? "no rooms" : show(value)}`;
          return (
            <span
              key={time}
              role="img"
              aria-label={label}
              title={label}
              class={value || (top && value === 0) ? "" : "gap"}
              style={{ height: `${((value || 0) / most) * 100}%` }}
            />
          );
        })}
      </div>
      <p class="row dim">
        <span class="grow">{day(first)}</span> {day(today)}
      </p>
    </figure>
  );
}
