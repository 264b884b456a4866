// A button that sends a request to the hub, and shows the error if the request fails.

import { useAction } from "../hooks/useAction";
import { ErrorMessage, type WithChildren } from "./Page";

interface Props extends WithChildren {
  action: (reason: string) => Promise<unknown>;
  /** A question to ask first, for an action that cannot be undone. */
  confirmation?: string;
  /** Whether that question takes a reason, which the action then gets. */
  asksWhy?: boolean;
  class?: string;
}

export function ActionButton({ action, confirmation, asksWhy, children, ...props }: Props) {
  const { busy, error, run } = useAction();
  function onClick({ detail: clickCount }: MouseEvent) {
    if (clickCount > 1) return; // the first click may have put another button in this place
    if (asksWhy) {
      const reason = prompt(confirmation);
      if (reason !== null) run(() => action(reason));
    } else if (!confirmation || confirm(confirmation)) run(() => action(""));
  }
  return (
    <>
      <button
        type="button"
        class={confirmation ? "danger" : props.class}
        disabled={busy}
        onClick={onClick}
      >
        {children}
      </button>
      <ErrorMessage error={error} />
    </>
  );
}
