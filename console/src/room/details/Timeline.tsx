// Draws one lane for each member, with a bar for each time that the member held work.
import type { Span } from "../../api/protocol";
import { formatDuration, sum } from "../../format";
import { useRoom } from "../RoomContext";
import { useRoomClock } from "../useRoomClock";

const LANE_WIDTH = 200;
const MIN_BAR_WIDTH = 2;

type EndedSpan = Span & { end: number };

export function Timeline() {
  const { spans } = useRoom();
  const time = useRoomClock();
  const lanes = new Map<string, EndedSpan[]>();
  for (const span of spans.filter(({ start }) => start <= time)) {
    const lane = lanes.get(span.member) ?? [];
    lane.push({ ...span, end: Math.min(span.end ?? time, time) });
    lanes.set(span.member, lane);
  }
  if (!lanes.size) return <p class="dim">Nobody has worked yet.</p>;
  return (
    <div class="bars">
      {[...lanes].map(([member, lane]) => (
        <Lane key={member} member={member} spans={lane} />
      ))}
    </div>
  );
}

function Lane({ member, spans }: { member: string; spans: EndedSpan[] }) {
  const { openedAt, nameOf } = useRoom();
  const time = useRoomClock();
  const scale = (LANE_WIDTH - MIN_BAR_WIDTH) / Math.max(time - openedAt, 1);
  const toX = (moment: number) => Math.round((moment - openedAt) * scale);
  // In a long room, many spans fall on the same pixels.
  const bars = new Set(
    spans.map(({ start, end }) => {
      const width = Math.max(toX(end) - toX(start), MIN_BAR_WIDTH);
      return `M${toX(start)} 0h${width}v10H${toX(start)}z`;
    }),
  );
  return (
    <div>
      <span class="clip">{nameOf(member)}</span>
      <svg
        class={`lane ${spans[0]?.duty === "check" ? "good" : "info"}`}
        viewBox={`0 0 ${LANE_WIDTH} 10`}
        preserveAspectRatio="none"
        role="img"
      >
        <title>{`${nameOf(member)} worked ${spans.length} times`}</title>
        <path d={[...bars].join("")} />
      </svg>
      <span class="dim">{formatDuration(sum(spans.map(({ start, end }) => end - start)))}</span>
    </div>
  );
}
