// The page that asks for a token.

import { signIn } from "../api/session";
import { Copyable } from "../components/Copyable";
import { ErrorMessage, useTitle } from "../components/Page";
import { useAction } from "../hooks/useAction";

interface Props {
  /** Why a sign-in link has failed. */
  linkError?: Error;
  onSignedIn: () => void;
}

export function SignIn({ linkError, onSignedIn }: Props) {
  const { busy, error, onSubmit } = useAction();
  useTitle("Sign in");
  return (
    <main class="sign-in">
      <form
        class="card stack"
        onSubmit={onSubmit((fields) => signIn(String(fields.get("token")).trim()).then(onSignedIn))}
      >
        <img src="icon.svg" alt="" width={40} height={40} />
        <h1>Sign in to Moothall</h1>
        <ErrorMessage error={error ?? linkError} />
        <label>
          Token{" "}
          <input
            name="token"
            type="password"
            required
            placeholder="mh_…"
            autocomplete="current-password"
          />
        </label>
        <button type="submit" class="primary" disabled={busy}>
          Sign in
        </button>
        <p class="dim">Or get a link that signs you in, on the hub's machine:</p>
        <Copyable text="moothall console" />
      </form>
    </main>
  );
}
