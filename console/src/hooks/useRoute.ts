// Follows the page's address.
import { useEffect, useState } from "preact/hooks";

/** Return the parts of the address after `#/`, such as `["rooms", "9f3c…"]`. */
export function useRoute() {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return hash.slice(2).split("/");
}
