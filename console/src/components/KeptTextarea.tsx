// A text area whose text outlasts it, until its form is reset or the page is loaded again.
import type { ComponentProps } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useUser } from "../hooks/useUser";

/** Held in memory alone, since a goal may have to be redacted before it is stored. */
const texts = new Map<string, string>();

const useKey = (name: string) => `${useUser()?.name} ${name}`;

export const useKeptText = (name: string) => texts.get(useKey(name)) ?? "";

export function KeptTextarea({
  keptAs,
  ...props
}: ComponentProps<"textarea"> & { keptAs: string }) {
  const key = useKey(keptAs);
  const element = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    const area = element.current as HTMLTextAreaElement;
    const { form } = area;
    const forget = () => texts.delete(key);
    area.value = texts.get(key) ?? area.value;
    form?.addEventListener("reset", forget);
    return () => form?.removeEventListener("reset", forget);
  }, [key]);
  return (
    <textarea
      {...props}
      ref={element}
      onInput={(event) => texts.set(key, event.currentTarget.value)}
    />
  );
}
