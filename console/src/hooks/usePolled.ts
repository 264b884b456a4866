// Keeps a resource from the hub up to date.
import { useEffect, useState } from "preact/hooks";
import { type ApiError, requestJson } from "../api/client";
import { waitForRefresh } from "../api/refresh";

const HIDDEN_TAB_SECONDS = 60;

export interface Loaded<T> {
  data?: T;
  error?: ApiError;
}

/** Poll the path, unless it is null. The last data stays in place until new data arrives. */
export function usePolled<T>(path: string | null, seconds = 5): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    async function poll() {
      while (path !== null && !signal.aborted) {
        const next = await requestJson<T>("GET", path, { signal }).then(
          (data) => ({ data, error: undefined }),
          (error) => ({ error }),
        );
        if (signal.aborted) return;
        setLoaded((last) => ({ ...last, ...next }));
        await waitForRefresh(document.hidden ? HIDDEN_TAB_SECONDS : seconds, signal);
      }
    }
    poll();
    return () => controller.abort();
  }, [path, seconds]);
  return loaded;
}
