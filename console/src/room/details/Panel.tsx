// A section beside a room's conversation, which can be folded away.
import type { WithChildren } from "../../components/Page";

export const Panel = ({ title, children }: WithChildren & { title: string }) => (
  <details class="panel" open>
    <summary>{title}</summary>
    <div class="stack">{children}</div>
  </details>
);
