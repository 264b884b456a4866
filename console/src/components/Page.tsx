// The small parts that every page uses.
import { Check, CircleAlert, Copy as CopyIcon, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Status } from "../api/protocol";
import { moment } from "../format";
import { type Loaded, useAction } from "../hooks/usePolled";
import type { Tone } from "../room/transcript";

export interface Parent {
  children?: ComponentChildren;
}

export const Badge = ({
  tone = "plain",
  title,
  children,
}: Parent & { tone?: Tone; title?: string }) => (
  <span class={`badge ${tone}`} title={title}>
    {children}
  </span>
);

export const TONES: Record<Status, Tone> = {
  running: "info",
  waiting: "warn",
  delivered: "good",
  rejected: "bad",
  inconclusive: "warn",
  exhausted: "warn",
  cancelled: "plain",
  failed: "bad",
};

export const StatusBadge = ({ status, paused }: { status: Status; paused: boolean }) => (
  <Badge tone={TONES[status]}>{paused ? "paused" : status}</Badge>
);

export function Avatar({ name, presence }: { name: string; presence?: "online" | "offline" }) {
  const hue = [...name].reduce((hash, char) => (hash * 47 + (char.codePointAt(0) ?? 0)) % 360, 7);
  return (
    <span class={`avatar ${presence ?? ""}`} style={{ "--hue": hue }} aria-hidden="true">
      {[...name][0]?.toUpperCase()}
    </span>
  );
}

export const Time = ({ at }: { at: number }) => (
  <time dateTime={new Date(at).toISOString()} title={new Date(at).toLocaleString()}>
    {moment(at)}
  </time>
);

export const Empty = ({
  icon: Icon,
  title,
  children,
}: Parent & { icon: LucideIcon; title: string }) => (
  <div class="empty">
    <Icon size={28} />
    <h2>{title}</h2>
    {children}
  </div>
);

/** The hub's own sentences, which put commands and names between backticks. */
export const Words = ({ text }: { text: string }) => (
  <span>{text.split(/`([^`\n]+)`/).map((part, n) => (n % 2 ? <code>{part}</code> : part))}</span>
);

export const Problem = ({ error }: { error?: Error }) =>
  error ? (
    <p class="callout bad" role="alert">
      <CircleAlert /> <Words text={error.message} />
    </p>
  ) : null;

export function Await<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children: (data: T) => ComponentChildren;
}) {
  return (
    <>
      <Problem error={loaded.error} />
      {loaded.data !== undefined
        ? children(loaded.data)
        : !loaded.error && <p class="loading">Loading…</p>}
    </>
  );
}

export function Page({ title, lead, children }: Parent & { title: string; lead?: string }) {
  useTitle(title);
  return (
    <div class="page">
      <header>
        <h1>{title}</h1>
        {lead && <p class="dim">{lead}</p>}
      </header>
      {children}
    </div>
  );
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title.slice(0, 80)} · Moothall`;
  }, [title]);
}

export const Meter = ({ share, tone = "info" }: { share: number; tone?: Tone }) => (
  <span class={`meter ${tone}`} aria-hidden="true">
    <span style={{ width: `${Math.min(share || 0, 1) * 100}%` }} />
  </span>
);

export const Figure = ({ label, children }: Parent & { label: string }) => (
  <div class="figure">
    <b>{children}</b>
    <span class="dim">{label}</span>
  </div>
);

export function Copyable({ text }: { text: string }) {
  const [copied, setCopied] = useState("");
  function copy({ currentTarget }: Event) {
    // Without HTTPS a page has no clipboard, and the text is only selected.
    getSelection()?.selectAllChildren((currentTarget as Element).previousSibling as Node);
    navigator.clipboard?.writeText(text).then(() => setCopied(text));
  }
  return (
    <div class="copyable">
      <code>{text}</code>
      <button type="button" class="icon" aria-label="Copy" onClick={copy}>
        {copied === text ? <Check /> : <CopyIcon />}
      </button>
    </div>
  );
}

interface Deed extends Parent {
  act: () => Promise<unknown>;
  /** A question to put first, for what cannot be undone. */
  sure?: string;
}

export function ActionButton({ act, sure, children }: Deed) {
  const { busy, error, run } = useAction();
  return (
    <>
      <button
        type="button"
        class={sure ? "danger" : ""}
        disabled={busy}
        onClick={() => (!sure || confirm(sure)) && run(act)}
      >
        {children}
      </button>
      <Problem error={error} />
    </>
  );
}

export const Table = ({ columns, children }: Parent & { columns: string[] }) => (
  <div class="card table">
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </div>
);
