// Has the hub look for mistakes in the text, whenever the user pauses.
import { useEffect, useState } from "preact/hooks";
import { requestJson } from "../api/client";
import type { Review } from "../api/protocol";
import { useDebounced } from "../hooks/useDebounced";

/** Its `team` and `charter` are those of the last text without mistakes. */
export function useReview(text: string) {
  const settled = useDebounced(text);
  const [last, setLast] = useState<Review & { text?: string; error?: Error }>({
    mistakes: [],
    team: null,
    charter: null,
  });
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    requestJson<Review>("POST", "/builder/reviews", { body: { text: settled }, signal }).then(
      ({ mistakes, team, charter }) =>
        setLast((old) => ({
          text: settled,
          mistakes,
          team: team ?? old.team,
          charter: charter ?? old.charter,
        })),
      (error) => signal.aborted || setLast((old) => ({ ...old, error })),
    );
    return () => controller.abort();
  }, [settled]);
  return { ...last, isCurrent: last.text === text };
}
