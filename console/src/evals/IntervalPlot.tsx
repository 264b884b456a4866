import type { Estimate } from "../api/protocol";
import { percent } from "../format";
import type { Tone } from "../room/transcript";

interface Props {
  label: string;
  estimate: Estimate;
  tone?: Tone;
  range?: [number, number];
  /** Where the plot has a line, such as at no difference. */
  even?: number;
  show?: (value: number) => string;
}

/** An estimate as a dot, on a bar that spans its 95% interval. */
export function Interval({
  label,
  estimate: { value, low, high },
  tone = "info",
  range: [least, most] = [0, 1],
  even,
  show = percent,
}: Props) {
  if (value === null) return null;
  const at = (point: number) => `${((point - least) / (most - least)) * 100}%`;
  return (
    <div class={`interval ${tone}`}>
      <span class="clip" title={label}>
        {label}
      </span>
      <span class="track" aria-hidden="true">
        {even !== undefined && <i class="even" style={{ left: at(even) }} />}
        <i class="span" style={{ left: at(low), width: at(least + high - low) }} />
        <i class="dot" style={{ left: at(value) }} />
      </span>
      <span>
        <b>{show(value)}</b>{" "}
        <span class="dim">
          {show(low)} to {show(high)}
        </span>
      </span>
    </div>
  );
}
