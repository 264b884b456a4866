// The team file's text, with its lines numbered and its mistakes marked on them.
import { useLayoutEffect, useRef } from "preact/hooks";
import { useEditor } from "../EditorContext";

interface Props {
  onChange: (text: string) => void;
  /** A line to put the cursor on. A new object does that again. */
  goTo?: { line: number };
}

export function YamlEditor({ onChange, goTo }: Props) {
  const { text, mistakes } = useEditor();
  const area = useRef<HTMLTextAreaElement>(null);
  const lines = text.split("\n");
  useLayoutEffect(() => {
    if (!goTo) return;
    const start = lines.slice(0, goTo.line - 1).reduce((sum, line) => sum + line.length + 1, 0);
    area.current?.setSelectionRange(start, start);
    area.current?.focus();
  }, [goTo]);
  return (
    <div class="yaml">
      {/* The same lines lie unseen behind the text area, and so wrap as its own do. */}
      <ol aria-hidden>
        {lines.map((line, n) => (
          <li key={n} class={mistakes.some((each) => each.line === n + 1) ? "mistaken" : ""}>
            {line || " "}
          </li>
        ))}
      </ol>
      <textarea
        ref={area}
        aria-label="Team file"
        aria-invalid={mistakes.length > 0}
        spellcheck={false}
        autocapitalize="off"
        value={text}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </div>
  );
}
