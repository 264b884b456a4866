// Lets the user copy a command, a token or an answer.
import { Check, Copy } from "lucide-preact";
import { useState } from "preact/hooks";

export const Copyable = ({ text }: { text: string }) => (
  <div class="copyable">
    <code>{text}</code>
    <CopyButton text={text} />
  </div>
);

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState("");
  return (
    <button
      type="button"
      class="icon"
      aria-label="Copy"
      onClick={() => copy(text) && setCopied(text)}
    >
      {copied === text ? <Check /> : <Copy />}
    </button>
  );
}

/** Copy through the copy event, since a page without HTTPS has no `navigator.clipboard`. */
function copy(text: string) {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isCopied;
}
