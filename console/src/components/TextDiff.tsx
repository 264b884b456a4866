// Marks the words that differ between two texts.
import { diffWordsWithSpace } from "diff";
import { useMemo } from "preact/hooks";

export function TextDiff({ from, to }: { from: string; to: string }) {
  const parts = useMemo(() => diffWordsWithSpace(from, to, { timeout: 500 }), [from, to]);
  if (!parts) return <p class="dim">The two differ too much to be compared.</p>;
  return (
    <pre class="output diff">
      {parts.map(({ added, removed, value }) =>
        added ? <ins>{value}</ins> : removed ? <del>{value}</del> : value,
      )}
    </pre>
  );
}
