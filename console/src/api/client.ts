// Calls the hub's public HTTP API. The token travels in a header, so no other site can use it.
import { parseJson } from "./json";

const TOKEN_KEY = `moothall:${location.pathname}`;

/** A request that the hub refused, or that did not reach it. */
export class ApiError extends Error {
  constructor(
    message: string,
    /** The HTTP status, or 0 if the hub was not reached. */
    readonly status: number,
  ) {
    super(message);
  }

  /** Whether the same request may succeed later. */
  get isTemporary() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const hubUrl = () => `${location.origin}${location.pathname}`.replace(/\/$/, "");

/** A template tag for paths and queries, which escapes every value that is put in. */
export const url = (parts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw(parts, ...values.map(encodeURIComponent));

export const storedToken = () => localStorage.getItem(TOKEN_KEY);
export const storeToken = (token: string) => localStorage.setItem(TOKEN_KEY, token);

/** Sign this browser out, unless someone has signed in with another token since. */
export function forgetToken(token: string | null) {
  if (token !== storedToken()) return;
  localStorage.removeItem(TOKEN_KEY);
  dispatchEvent(new StorageEvent("storage"));
}

interface RequestOptions {
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Send a request with the stored token. Throw an `ApiError` unless it succeeds. */
export async function request(method: string, path: string, options: RequestOptions = {}) {
  const token = storedToken();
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
    throw new ApiError("The hub cannot be reached. Check that it is running.", 0);
  });
  if (response.ok) return response;

  // A hub that is throttling wrong tokens answers 429, and still asks for another token.
  const isThrottled = response.status === 429 && response.headers.has("WWW-Authenticate");
  const status = isThrottled ? 401 : response.status;
  if (status === 401 && !options.headers?.Authorization) forgetToken(token);
  const refusal = await response.json().catch(() => null);
  throw new ApiError(refusal?.message ?? `The hub answered ${status}.`, status);
}

export async function requestJson<T = void>(
  method: string,
  path: string,
  options?: RequestOptions,
): Promise<T> {
  const response = await request(method, path, options);
  return response.status === 204 ? (undefined as T) : parseJson(await response.text());
}

export const post = <T = void>(path: string, body?: unknown) =>
  requestJson<T>("POST", path, { body });
