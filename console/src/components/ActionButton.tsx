// A button that sends a request to the hub, and shows the error if the request fails.

import { useAction } from "../hooks/useAction";
import { ErrorMessage, type WithChildren } from "./Page";

interface Props extends WithChildren {
  action: () => Promise<unknown>;
  /** A question to ask first, for an action that cannot be undone. */
  confirmation?: string;
}

export function ActionButton({ action, confirmation, children }: Props) {
  const { busy, error, run } = useAction();
  function onClick({ detail: clickCount }: MouseEvent) {
    if (clickCount > 1) return; // the first click may have put another button in this place
    if (!confirmation || confirm(confirmation)) run(action);
  }
  return (
    <>
      <button type="button" class={confirmation ? "danger" : ""} disabled={busy} onClick={onClick}>
        {children}
      </button>
      <ErrorMessage error={error} />
    </>
  );
}
