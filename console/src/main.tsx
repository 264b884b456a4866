import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { isSignedIn, type Refused, signIn } from "./api/client";
import type { Welcome } from "./api/protocol";
import { embedded, Rooms, type Shared } from "./api/roomSource";
import { Shell } from "./app/Shell";
import { SharedReport } from "./evals/ReportPage";
import { Me, usePolled, useRoute } from "./hooks/usePolled";
import { SignIn } from "./pages/SignIn";
import { Room } from "./room/RoomPage";
import "./styles/index.css";
import { applyTheme } from "./app/theme";
import { Await } from "./components/Page";

const SPENT = "That link has been used, or has expired. Get another, or sign in with a token.";

function Console() {
  const route = useRoute();
  const [signedIn, setSignedIn] = useState(isSignedIn);
  const [why, setWhy] = useState<Error>();
  const secret = route[0] === "enter" ? route[1] : undefined;

  useEffect(() => {
    const look = () => setSignedIn(isSignedIn());
    addEventListener("storage", look);
    return () => removeEventListener("storage", look);
  }, []);

  useEffect(() => {
    if (!secret) return;
    setWhy(undefined);
    signIn(secret)
      .catch((error: Refused) => setWhy(error.passes ? error : new Error(SPENT)))
      .then(() => {
        setSignedIn(isSignedIn());
        location.replace("#/");
      });
  }, [secret]);

  function entered() {
    setWhy(undefined);
    setSignedIn(true);
  }

  if (secret) return null;
  return signedIn ? <SignedIn route={route} why={why} /> : <SignIn why={why} entered={entered} />;
}

function SignedIn({ route, why }: { route: string[]; why?: Error }) {
  const { data, error } = usePolled<Welcome>("/hub", 10);
  return (
    <Await loaded={data ? { data } : { error }}>
      {(me) => (
        <Me.Provider value={me}>
          <Shell route={route} why={why} />
        </Me.Provider>
      )}
    </Await>
  );
}

const shared: Shared | null = JSON.parse(document.getElementById("shared")?.textContent ?? "null");
applyTheme(shared ? () => null : undefined);
render(
  shared ? (
    <Rooms.Provider value={embedded(shared)}>
      <main>
        {shared.report ? <SharedReport report={shared.report} /> : <Room id={shared.room} />}
      </main>
    </Rooms.Provider>
  ) : (
    <Console />
  ),
  document.body.appendChild(document.createElement("div")),
);
