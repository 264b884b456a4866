// Sends a request that opens rooms, so that sending it again after an error opens no second one.
import { useRef } from "preact/hooks";
import { requestJson } from "../api/client";
import type { Result } from "../api/protocol";

/** An unchanged request keeps its idempotency key until it has succeeded. */
export function usePostOnce() {
  const last = useRef({ request: "", key: "" });
  return async <T = Result>(path: string, body: unknown) => {
    const request = JSON.stringify([path, body]);
    if (last.current.request !== request) {
      last.current = { request, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    }
    const headers = { "Idempotency-Key": last.current.key };
    const reply = await requestJson<T>("POST", path, { body, headers });
    last.current.request = "";
    return reply;
  };
}
