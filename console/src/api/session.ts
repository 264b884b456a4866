// Signs the browser in to the hub, and out again.

import { ApiError, forgetToken, requestJson, storedToken, storeToken } from "./client";
import type { Token } from "./protocol";

const MALFORMED = "That is not a token. A token begins with mh_.";
const INVALID = "That token is unknown, expired or revoked. Ask an admin for another.";

export const isSignedIn = () => storedToken() !== null;

/** Exchange a token or a ticket for a short-lived token, which is all that the browser keeps. */
export async function signIn(secret: string) {
  if (!/^[!-~]+$/.test(secret)) throw new ApiError(MALFORMED, 401);
  const headers = { Authorization: `Bearer ${secret}` };
  const session = await requestJson<Token>("POST", "/session", { headers }).catch(
    (error: ApiError) => {
      throw error.status === 401 ? new ApiError(INVALID, 401) : error;
    },
  );
  storeToken(session.secret ?? "");
}

export async function signOut() {
  const token = storedToken();
  await requestJson("DELETE", "/session").catch(() => {}); // the token will still expire
  forgetToken(token);
}
