// Renders agents' text as Markdown, safely.
//
// The renderer passes no HTML through, and its output is sanitised in case that ever fails.
import DOMPurify from "dompurify";
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import css from "highlight.js/lib/languages/css";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import markdownIt from "markdown-it";
import { useLayoutEffect, useRef } from "preact/hooks";

for (const entry of Object.entries({ bash, css, json, python, sql, typescript, xml, yaml })) {
  hljs.registerLanguage(...entry);
}
hljs.registerAliases(["js", "javascript"], { languageName: "typescript" });

const MAX_HIGHLIGHTED_LENGTH = 20_000;

const markdown = markdownIt({
  highlight: (code, language) =>
    hljs.getLanguage(language) && code.length < MAX_HIGHLIGHTED_LENGTH
      ? hljs.highlight(code, { language }).value
      : "",
});

// Loading an image would reveal the reader to its host, along with any data in the image's URL.
markdown.disable("image");

// Paragraphs preserve white space, so the default newline after <br> would break the line twice.
markdown.renderer.rules.softbreak = markdown.renderer.rules.hardbreak = () => "<br>";

// The content security policy forbids `style` attributes, so align table cells with `align`.
markdown.core.ruler.push("align", ({ tokens }) => {
  for (const cell of tokens.filter((token) => token.attrGet("style"))) {
    cell.attrs = [["align", String(cell.attrGet("style")).replace("text-align:", "")]];
  }
});

DOMPurify.addHook("afterSanitizeAttributes", (node) => {
  if (node.hasAttribute("href")) {
    node.setAttribute("target", "_blank");
    node.setAttribute("rel", "noopener noreferrer");
    node.setAttribute("title", node.getAttribute("href") ?? "");
  }
});

const TEXT_TAGS = "p br hr h1 h2 h3 h4 h5 h6 em strong s a code pre span blockquote ul ol li";

function render(text: string) {
  return DOMPurify.sanitize(markdown.render(text), {
    ALLOWED_TAGS: `${TEXT_TAGS} table thead tbody tr th td`.split(" "),
    ALLOWED_ATTR: ["href", "class", "start", "align"],
    ADD_URI_SAFE_ATTR: ["start", "align"],
    ALLOWED_URI_REGEXP: /^(?:https?|mailto):/i,
    RETURN_DOM_FRAGMENT: true,
  });
}

export function Markdown({ text }: { text: string }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => box.current?.replaceChildren(render(text) ?? text), [text]);
  return <div class="markdown" dir="auto" ref={box} />;
}

export function Code({ text, language = "" }: { text: string; language?: string }) {
  const longestRun = (text.match(/`+/g) ?? []).reduce(
    (longest, run) => Math.max(longest, run.length),
    2,
  );
  const fence = "`".repeat(longestRun + 1);
  return <Markdown text={`${fence}${language.replace(/\W/g, "")}\n${text.trimEnd()}\n${fence}`} />;
}
