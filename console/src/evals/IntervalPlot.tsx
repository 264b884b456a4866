// Plots an estimate as a dot, on a bar that spans its 95% interval.
import type { Estimate } from "../api/protocol";
import type { Tone } from "../components/Badge";
import { formatPercent } from "../format";

interface Props {
  label: string;
  estimate: Estimate;
  tone?: Tone;
  range?: [number, number];
  /** A value to mark with a line, such as zero for a difference. */
  baseline?: number;
  format?: (value: number) => string;
}

export function IntervalPlot({
  label,
  estimate: { value, low, high },
  tone = "info",
  range: [min, max] = [0, 1],
  baseline,
  format = formatPercent,
}: Props) {
  if (value === null) return null;
  const toOffset = (point: number) => `${((point - min) / (max - min)) * 100}%`;
  return (
    <div class={`interval ${tone}`}>
      <span class="clip" title={label}>
        {label}
      </span>
      <span class="track" aria-hidden="true">
        {baseline !== undefined && <i class="baseline" style={{ left: toOffset(baseline) }} />}
        <i class="span" style={{ left: toOffset(low), width: toOffset(min + high - low) }} />
        <i class="dot" style={{ left: toOffset(value) }} />
      </span>
      <span>
        <b>{format(value)}</b>{" "}
        <span class="dim">
          {format(low)} to {format(high)}
        </span>
      </span>
    </div>
  );
}
