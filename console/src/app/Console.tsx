// Shows the sign-in page until the user has signed in, and the rest of the console after that.
import { useEffect, useState } from "preact/hooks";
import type { ApiError } from "../api/client";
import type { Welcome } from "../api/protocol";
import { isSignedIn, signIn } from "../api/session";
import { WhenLoaded } from "../components/Page";
import { usePolled } from "../hooks/usePolled";
import { useRoute } from "../hooks/useRoute";
import { UserContext } from "../hooks/useUser";
import { SignIn } from "../pages/SignIn";
import { Shell } from "./Shell";

const LINK_USED = "That link has been used, or has expired. Get another, or sign in with a token.";

export function Console() {
  const route = useRoute();
  const [signedIn, setSignedIn] = useState(isSignedIn);
  const [linkError, setLinkError] = useState<Error>();
  const ticket = route[0] === "enter" ? route[1] : undefined;

  useEffect(() => {
    const update = () => setSignedIn(isSignedIn());
    addEventListener("storage", update);
    return () => removeEventListener("storage", update);
  }, []);

  useEffect(() => {
    if (!ticket) return;
    setLinkError(undefined);
    signIn(ticket)
      .catch((error: ApiError) => setLinkError(error.isTemporary ? error : new Error(LINK_USED)))
      .then(() => {
        setSignedIn(isSignedIn());
        location.replace("#/");
      });
  }, [ticket]);

  function onSignedIn() {
    setLinkError(undefined);
    setSignedIn(true);
  }

  if (ticket) return null;
  if (!signedIn) return <SignIn linkError={linkError} onSignedIn={onSignedIn} />;
  return <SignedIn route={route} linkError={linkError} />;
}

function SignedIn({ route, linkError }: { route: string[]; linkError?: Error }) {
  const { data, error } = usePolled<Welcome>("/hub", 10);
  return (
    <WhenLoaded loaded={data ? { data } : { error }}>
      {(user) => (
        <UserContext.Provider value={user}>
          <Shell route={route} linkError={linkError} />
        </UserContext.Provider>
      )}
    </WhenLoaded>
  );
}
