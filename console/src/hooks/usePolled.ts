import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { call, type Refused } from "../api/client";
import type { Welcome } from "../api/protocol";

/** Who is signed in. Nobody is, on a shared page. */
export const Me = createContext<Welcome | null>(null);
export const useMe = () => useContext(Me);

const ACTED = "moothall:acted";

/** Wait until the time is up, or the user has changed something on the hub. */
export function rest(seconds: number, signal: AbortSignal) {
  return new Promise<void>((resolve) => {
    const done = new AbortController();
    const wake = () => {
      done.abort();
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(wake, seconds * 1000);
    signal.addEventListener("abort", wake, done);
    addEventListener(ACTED, wake, done);
    document.addEventListener("visibilitychange", wake, done);
  });
}

export interface Loaded<T> {
  data?: T;
  error?: Refused;
}

/** A resource, kept fresh while the page is in view. The last one stays until the next is in. */
export function usePolled<T>(path: string | null, seconds = 5): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    (async () => {
      while (path !== null && !signal.aborted) {
        const next = await call<T>("GET", path, { signal }).then(
          (data) => ({ data, error: undefined }),
          (error) => ({ error }),
        );
        if (signal.aborted) return;
        setLoaded((last) => ({ ...last, ...next }));
        await rest(document.hidden ? 60 : seconds, signal);
      }
    })();
    return () => stop.abort();
  }, [path, seconds]);
  return loaded;
}

/** Something that the user asks of the hub, and how it is going. */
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
    dispatchEvent(new Event(ACTED));
  }
  const onSubmit =
    (action: (fields: FormData, form: HTMLFormElement) => Promise<unknown>) =>
    (event: SubmitEvent) => {
      event.preventDefault();
      const form = event.currentTarget as HTMLFormElement;
      if (!state.busy) run(() => action(new FormData(form, event.submitter), form));
    };
  return { ...state, run, onSubmit };
}

/** The value, once typing has paused. */
export function useSettled(value: string) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 200);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** The parts of the address after `#/`. */
export function useRoute() {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return hash.slice(2).split("/");
}
