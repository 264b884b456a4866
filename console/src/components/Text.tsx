// Shows what someone wrote, character for character unless the reader has asked for formatting.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Code, Markdown } from "./Markdown";

/** Whether texts are rendered as Markdown, which drops or changes some of their characters. */
export const FormattedContext = createContext(false);

const FENCED_CODE = /(^```.*\n[\s\S]*?^```$\n?)/m;
const BARE_PYTHON = /^(?:def |class |async def |import \w|from \S+ import )/;

export function Text({ text }: { text: string }) {
  const isFormatted = useContext(FormattedContext);
  if (BARE_PYTHON.test(text) && !text.includes("```")) {
    return <Code text={text} language="python" />;
  }
  return isFormatted ? <Markdown text={text} /> : <Verbatim text={text} />;
}

export const Verbatim = ({ text }: { text: string }) => (
  <div class="verbatim" dir="auto">
    {text.split(FENCED_CODE).map((part, n) => (n % 2 ? <pre class="output">{part}</pre> : part))}
  </div>
);
