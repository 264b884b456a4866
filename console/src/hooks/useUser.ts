// Tells components who is signed in.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { LOCAL } from "../api/names";
import type { Welcome } from "../api/protocol";

export const UserContext = createContext<Welcome | null>(null);

/** Whether the user is this asker. An admin stands in for one who used no hub. */
export const actsFor = (user: Welcome | null, asker: string) =>
  user?.name === asker || (asker === LOCAL && user?.role === "admin");

/** Return the signed-in user, or null on a shared page, which has no hub. */
export const useUser = () => useContext(UserContext);
