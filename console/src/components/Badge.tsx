// Small coloured labels, and the colour of each room status.

import type { Status } from "../api/protocol";
import type { WithChildren } from "./Page";

/** A CSS class that sets the colour `--tone`. */
export type Tone = "plain" | "good" | "bad" | "warn" | "info";

export const STATUS_TONES: Record<Status, Tone> = {
  running: "info",
  waiting: "warn",
  delivered: "good",
  rejected: "bad",
  inconclusive: "warn",
  exhausted: "warn",
  cancelled: "plain",
  failed: "bad",
};

interface BadgeProps extends WithChildren {
  tone?: Tone;
  title?: string;
}

export const Badge = ({ tone = "plain", title, children }: BadgeProps) => (
  <span class={`badge ${tone}`} title={title}>
    {children}
  </span>
);

export const StatusBadge = ({ status, paused }: { status: Status; paused: boolean }) => (
  <Badge tone={STATUS_TONES[status]}>{paused ? "paused" : status}</Badge>
);

const EVIDENCE_DESCRIPTIONS = {
  executed: "It was run, and did what was required.",
  rule: "It meets a fixed rule.",
  grounded: "Its citations and figures hold against what was retrieved.",
  agreed: "Solutions that were written without it came to the same. They could share a mistake.",
  judged: "A model or an agent gave its opinion.",
  approved: "A person approved it.",
};

interface EvidenceBadgeProps extends WithChildren {
  kind: keyof typeof EVIDENCE_DESCRIPTIONS;
}

/** A badge whose tooltip explains a kind of evidence. */
export const EvidenceBadge = ({ kind, children }: EvidenceBadgeProps) => (
  <Badge tone="good" title={EVIDENCE_DESCRIPTIONS[kind]}>
    {children}
  </Badge>
);
