// A page's heading, and what a page shows while it is loading, is empty or has failed.
import { CircleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Loaded } from "../hooks/usePolled";

export interface WithChildren {
  children?: ComponentChildren;
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title.slice(0, 80)} · Moothall`;
  }, [title]);
}

interface PageProps extends WithChildren {
  title: string;
  subtitle?: string;
}

export function Page({ title, subtitle, children }: PageProps) {
  useTitle(title);
  return (
    <div class="page">
      <header>
        <h1>{title}</h1>
        {subtitle && <p class="dim">{subtitle}</p>}
      </header>
      {children}
    </div>
  );
}

interface EmptyStateProps extends WithChildren {
  icon: LucideIcon;
  title: string;
}

export const EmptyState = ({ icon: Icon, title, children }: EmptyStateProps) => (
  <div class="empty">
    <Icon size={28} />
    <h2>{title}</h2>
    {children}
  </div>
);

/** Plain text in which anything between backticks is code, as in the hub's messages. */
export const TextWithCode = ({ text }: { text: string }) => (
  <span>{text.split(/`([^`\n]+)`/).map((part, n) => (n % 2 ? <code>{part}</code> : part))}</span>
);

export const ErrorMessage = ({ error }: { error?: Error }) =>
  error ? (
    <p class="callout bad" role="alert">
      <CircleAlert /> <TextWithCode text={error.message} />
    </p>
  ) : null;

export const Loading = () => <p class="loading">Loading…</p>;

interface WhenLoadedProps<T> {
  loaded: Loaded<T>;
  children: (data: T) => ComponentChildren;
}

/** Render the children once there is data. An error is shown above the last data that loaded. */
export function WhenLoaded<T>({ loaded: { data, error }, children }: WhenLoadedProps<T>) {
  return (
    <>
      <ErrorMessage error={error} />
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
