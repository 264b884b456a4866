// Tells components who is signed in.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Welcome } from "../api/protocol";

export const UserContext = createContext<Welcome | null>(null);

/** Return the signed-in user, or null on a shared page, which has no hub. */
export const useUser = () => useContext(UserContext);
