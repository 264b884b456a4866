// A command or a token, with a button that copies it.
import { Check, Copy } from "lucide-preact";
import { useState } from "preact/hooks";

export function Copyable({ text }: { text: string }) {
  const [copied, setCopied] = useState("");
  function copy({ currentTarget }: Event) {
    // Without HTTPS a page has no clipboard, so the text is selected as well.
    getSelection()?.selectAllChildren((currentTarget as Element).previousSibling as Node);
    navigator.clipboard?.writeText(text).then(() => setCopied(text));
  }
  return (
    <div class="copyable">
      <code>{text}</code>
      <button type="button" class="icon" aria-label="Copy" onClick={copy}>
        {copied === text ? <Check /> : <Copy />}
      </button>
    </div>
  );
}
