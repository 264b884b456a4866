// Delays a search until the user stops typing.
import { useEffect, useState } from "preact/hooks";

const PAUSE_MS = 200;

/** Return the value as it was when it last stopped changing. */
export function useDebounced(value: string) {
  const [debounced, setDebounced] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(value), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return debounced;
}
