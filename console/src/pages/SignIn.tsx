import { signIn } from "../api/client";
import { Copyable, Problem, useTitle } from "../components/Page";
import { useAction } from "../hooks/usePolled";

export function SignIn({ why, entered }: { why?: Error; entered: () => void }) {
  const { busy, error, onSubmit } = useAction();
  useTitle("Sign in");
  return (
    <main class="gate">
      <form
        class="card stack"
        onSubmit={onSubmit((fields) => signIn(String(fields.get("token")).trim()).then(entered))}
      >
        <img src="icon.svg" alt="" width={40} height={40} />
        <h1>Sign in to Moothall</h1>
        <Problem error={error ?? why} />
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
