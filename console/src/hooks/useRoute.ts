// Follows the page's address.
import { useEffect, useState } from "preact/hooks";

/** Return the parts of the address after `#/`, such as `["rooms", "9f3c…"]`. */
export const useRoute = () => useHash().replace(/\?.*/, "").slice(2).split("/").map(decodePart);

/** Return the parameters after the `?` of that part of the address. */
export const useRouteQuery = () => new URLSearchParams(useHash().replace(/^[^?]*/, ""));

function decodePart(part: string) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // a lone % was typed
  }
}

function useHash() {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return hash;
}
