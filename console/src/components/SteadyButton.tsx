// A button for a decision that cannot be undone. It takes no click that was meant for something else.
import type { ComponentProps } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

const STEADY_MS = 600;
const WATCH_MS = 100;

type Props = Omit<ComponentProps<"button">, "onClick"> & { onClick: (event: MouseEvent) => void };

/** It ignores the pointer while it has only just appeared or moved, and a double click's second. */
export function SteadyButton({ onClick, ...props }: Props) {
  const button = useRef<HTMLButtonElement>(null);
  const last = useRef({ place: "", since: 0 });
  const [isSteady, setSteady] = useState(false);

  function hasStayed() {
    const box = button.current?.getBoundingClientRect();
    const place = `${box?.left} ${box?.top}`;
    if (place !== last.current.place) last.current = { place, since: performance.now() };
    return performance.now() - last.current.since >= STEADY_MS;
  }

  useEffect(() => {
    const timer = setInterval(() => setSteady(hasStayed()), WATCH_MS);
    return () => clearInterval(timer);
  }, []);

  function onClickIfMeant(event: MouseEvent) {
    const isByKeyboard = event.detail === 0;
    if (isByKeyboard || (event.detail === 1 && hasStayed())) onClick(event);
  }

  return (
    <button
      {...props}
      ref={button}
      type="button"
      aria-disabled={!isSteady}
      onClick={onClickIfMeant}
    />
  );
}
