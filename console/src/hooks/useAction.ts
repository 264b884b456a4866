// Runs something that the user asks of the hub, and tracks whether it is busy or has failed.
import { useState } from "preact/hooks";
import { refreshNow } from "../api/refresh";

type FormAction = (fields: FormData, form: HTMLFormElement) => Promise<unknown>;

export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });

  async function run(action: () => Promise<unknown>) {
    setState({ busy: true });
    try {
      await action();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: error as Error });
    }
    refreshNow();
  }

  /** Make a form's submit handler, which runs the action on the form's fields. */
  const onSubmit = (action: FormAction) => (event: SubmitEvent) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    if (!state.busy) run(() => action(new FormData(form, event.submitter), form));
  };

  return { ...state, run, onSubmit };
}

/** A key handler with which Enter submits a text area's form, and Shift+Enter starts a line. */
export function submitOnEnter(event: KeyboardEvent) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
}
