import { ArrowDown } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { useRoom } from "../RoomContext";
import { Activity, Entry } from "./Entry";

interface Props {
  writing?: Map<string, string>;
  /** An event to show and mark. */
  focus?: number;
}

const NEAR = 60;

/** Only what is in view is drawn. It stays at the end for as long as the reader does. */
export function Conversation({ writing, focus }: Props) {
  const { transcript } = useRoom();
  const list = useRef<VirtualizerHandle>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const lastOffset = useRef(0);
  const [following, setFollowing] = useState(!focus);
  const place = focus ? transcript.placeOf(focus) : -1;

  // A reply that is half typed must outlast a look at what came before.
  const forms = transcript.items.flatMap((item, n) =>
    item.type === "question" && item.open ? n : [],
  );

  useEffect(() => {
    if (place < 0) return;
    setFollowing(false);
    list.current?.scrollToIndex(place, { align: "start" });
  }, [place]);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || !following) return;
    const sizes = new ResizeObserver(() => box.scrollTo({ top: box.scrollHeight }));
    for (const part of [box, ...box.children]) sizes.observe(part);
    // What the reader unfolds is not to be scrolled away from them.
    const unfolded = ({ target }: Event) =>
      (target as Element).closest("summary, [aria-expanded]") && setFollowing(false);
    box.addEventListener("click", unfolded);
    return () => {
      sizes.disconnect();
      box.removeEventListener("click", unfolded);
    };
  }, [following]);

  function onScroll(offset: number) {
    const box = scroller.current as HTMLElement;
    const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR;
    if (atEnd || offset < lastOffset.current) setFollowing(atEnd);
    lastOffset.current = offset;
  }

  function follow() {
    setFollowing(true);
    scroller.current?.focus();
  }

  return (
    <div class="conversation">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: so that the keyboard can scroll it */}
      <section class="scroller" ref={scroller} tabIndex={0} aria-label="Conversation">
        <Virtualizer ref={list} data={transcript.items} keepMounted={forms} onScroll={onScroll}>
          {(item, index) => <Entry key={item.seq} item={item} marked={index === place} />}
        </Virtualizer>
        <Activity writing={writing} />
      </section>
      {!following && (
        <button type="button" class="latest" onClick={follow}>
          <ArrowDown /> Latest
        </button>
      )}
    </div>
  );
}
