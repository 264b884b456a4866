// Shows how much of its budget a room has spent, by whom and on what.
import type { Budget, Usage } from "../../api/protocol";
import {
  aboutIfEstimated,
  formatCost,
  formatCount,
  formatDollars,
  formatDuration,
  formatPrice,
  sum,
  tokensOf,
} from "../../format";
import { useRoom } from "../RoomContext";
import { useRoomClock } from "../useRoomClock";

export function BudgetBars({ budget }: { budget: Budget }) {
  const { view, nameOf, time } = useRoom();
  const elapsed = view.elapsed + useRoomClock() - time;
  const usages = Object.values(view.usage_by);
  const tokens = sum(usages.map(tokensOf));
  const usd = sum(usages.map((usage) => usage.usd));
  const tokensUsed = `${aboutIfEstimated(usages)}${formatCount(tokens)}`;
  const limits = [
    ["Turns", view.turns / budget.turns, formatCount(view.turns), formatCount(budget.turns)],
    ["Tokens", tokens / budget.tokens, tokensUsed, formatCount(budget.tokens)],
    ["Dollars", usd / budget.usd, formatPrice(usages), formatDollars(budget.usd)],
    [
      "Time",
      elapsed / (budget.seconds * 1000),
      formatDuration(elapsed),
      formatDuration(budget.seconds * 1000),
    ],
  ] as const;
  return (
    <div class="bars">
      {limits.map(([name, share, used, limit]) => (
        <Bar key={name} name={name} share={share} text={`${used} of ${limit}`} />
      ))}
      <Breakdown title="By agent" usages={view.usage_by_member} total={tokens} labelOf={nameOf} />
      <Breakdown title="By purpose" usages={view.usage_by} total={tokens} />
    </div>
  );
}

interface BreakdownProps {
  title: string;
  usages: Record<string, Usage>;
  /** The room's tokens, of which each bar shows a share. */
  total: number;
  labelOf?: (key: string) => string;
}

function Breakdown({ title, usages, total, labelOf = (key) => key }: BreakdownProps) {
  const entries = Object.entries(usages);
  if (!entries.length) return null;
  return (
    <>
      <h3>{title}</h3>
      {entries.map(([key, usage]) => (
        <Bar
          key={key}
          name={labelOf(key)}
          share={tokensOf(usage) / total}
          text={formatCost([usage])}
        />
      ))}
    </>
  );
}

const Bar = ({ name, share, text }: { name: string; share: number; text: string }) => (
  <div>
    <span class="clip">{name}</span>
    <span class="meter info" aria-hidden="true">
      <span style={{ width: `${Math.min(share || 0, 1) * 100}%` }} />
    </span>
    <span class="dim">{text}</span>
  </div>
);
