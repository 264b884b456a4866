// Paces polling: it waits between requests, but not after the user has changed something.

const USER_ACTED = "moothall:acted";

/** Make everything that polls the hub ask again at once. */
export const refreshNow = () => dispatchEvent(new Event(USER_ACTED));

/** Wait for so many seconds, or until the user acts, the tab is shown or the signal aborts. */
export function waitForRefresh(seconds: number, signal: AbortSignal) {
  return new Promise<void>((resolve) => {
    const listeners = new AbortController();
    const wake = () => {
      listeners.abort();
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(wake, seconds * 1000);
    signal.addEventListener("abort", wake, listeners);
    addEventListener(USER_ACTED, wake, listeners);
    document.addEventListener("visibilitychange", wake, listeners);
  });
}
