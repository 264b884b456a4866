// The hub's public HTTP API. The token travels in a header, so no other site can borrow it.
import type { Token } from "./protocol";

const KEY = `moothall:${location.pathname}`;

const NOT_VALID = "That token is unknown, expired or revoked. Ask an admin for another.";

export class Refused extends Error {
  constructor(
    message: string,
    /** 0 if the hub was not reached. */
    readonly status: number,
  ) {
    super(message);
  }

  get passes() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const hubUrl = () => `${location.origin}${location.pathname}`.replace(/\/$/, "");
export const isSignedIn = () => localStorage.getItem(KEY) !== null;

interface Options {
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export async function request(method: string, path: string, options: Options = {}) {
  const token = localStorage.getItem(KEY);
  const response = await fetch(`api/v1${path}`, {
    method,
    headers: {
      Authorization: `Bearer ${token}`,
      "Content-Type": "application/json",
      ...options.headers,
    },
    body: JSON.stringify(options.body),
    signal: options.signal,
    cache: "no-store",
  }).catch(() => {
    throw new Refused("The hub cannot be reached. Check that it is running.", 0);
  });
  if (response.ok) return response;
  // A hub that is throttling wrong tokens answers 429, and still asks for another token.
  const throttled = response.status === 429 && response.headers.has("WWW-Authenticate");
  const status = throttled ? 401 : response.status;
  if (status === 401 && !options.headers?.Authorization) forget(token);
  const refusal = await response.json().catch(() => null);
  throw new Refused(refusal?.message ?? `The hub answered ${status}.`, status);
}

export async function call<T = void>(method: string, path: string, options?: Options): Promise<T> {
  const response = await request(method, path, options);
  return response.status === 204 ? (undefined as T) : response.json();
}

export const post = <T = void>(path: string, body?: unknown) => call<T>("POST", path, { body });

/** For paths and queries: what is put in stays one part. */
export const url = (parts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw(parts, ...values.map(encodeURIComponent));

/** The browser keeps only the short-lived token that it gets in exchange. */
export async function signIn(secret: string) {
  if (!/^[!-~]+$/.test(secret)) throw new Refused("That is no token. One begins with mh_.", 401);
  const headers = { Authorization: `Bearer ${secret}` };
  const session = await call<Token>("POST", "/session", { headers }).catch((error: Refused) => {
    throw error.status === 401 ? new Refused(NOT_VALID, 401) : error;
  });
  localStorage.setItem(KEY, session.secret ?? "");
}

export async function signOut() {
  const token = localStorage.getItem(KEY);
  await call("DELETE", "/session").catch(() => {}); // then it only expires
  forget(token);
}

function forget(token: string | null) {
  if (token !== localStorage.getItem(KEY)) return; // someone has signed in since
  localStorage.removeItem(KEY);
  dispatchEvent(new StorageEvent("storage"));
}
