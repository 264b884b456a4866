// The scrolling list of a room's messages, drafts and questions.
import { ArrowDown } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Virtualizer, type VirtualizerHandle } from "virtua";
import { Badge } from "../../components/Badge";
import { Text } from "../../components/Text";
import { describeJob, useRoom } from "../RoomContext";
import { Entry } from "./Entry";
import { Speech } from "./layout";

interface Props {
  streamed?: Map<string, string>;
  /** The sequence number of an event to scroll to and highlight. */
  focusSeq?: number;
}

const AT_END_PIXELS = 60;

/** Only the visible items are drawn. The list follows new items until the user scrolls up. */
export function Conversation({ streamed, focusSeq }: Props) {
  const { transcript, view } = useRoom();
  const list = useRef<VirtualizerHandle>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const lastOffset = useRef(0);
  const [following, setFollowing] = useState(!focusSeq);
  const focusIndex = focusSeq ? transcript.indexOf(focusSeq) : -1;

  // Open questions stay mounted, so that scrolling away does not lose a half-typed reply.
  const openQuestions = transcript.items.flatMap((item, index) =>
    item.type === "question" && view.questions.includes(item.questioned.question) ? [index] : [],
  );

  useEffect(() => {
    if (focusIndex < 0) return;
    setFollowing(false);
    list.current?.scrollToIndex(focusIndex, { align: "start" });
  }, [focusIndex]);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || !following) return;
    const observer = new ResizeObserver(() => box.scrollTo({ top: box.scrollHeight }));
    for (const element of [box, ...box.children]) observer.observe(element);
    // Expanding an item resizes the list too, but must not scroll that item out of view.
    const stopOnExpand = ({ target }: Event) => {
      if ((target as Element).closest("summary, [aria-expanded]")) setFollowing(false);
    };
    box.addEventListener("click", stopOnExpand);
    return () => {
      observer.disconnect();
      box.removeEventListener("click", stopOnExpand);
    };
  }, [following]);

  function onScroll(offset: number) {
    const box = scroller.current as HTMLElement;
    const isAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < AT_END_PIXELS;
    if (isAtEnd || offset < lastOffset.current) setFollowing(isAtEnd);
    lastOffset.current = offset;
  }

  function jumpToLatest() {
    setFollowing(true);
    scroller.current?.focus();
  }

  return (
    <div class="conversation">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: so that the keyboard can scroll it */}
      <section class="scroller" ref={scroller} tabIndex={0} aria-label="Conversation">
        <Virtualizer
          ref={list}
          data={transcript.items}
          keepMounted={openQuestions}
          onScroll={onScroll}
        >
          {(item, index) => <Entry key={item.seq} item={item} highlighted={index === focusIndex} />}
        </Virtualizer>
        <WorkInProgress streamed={streamed} />
      </section>
      {!following && (
        <button type="button" class="latest" onClick={jumpToLatest}>
          <ArrowDown /> Latest
        </button>
      )}
    </div>
  );
}

/** Drafts that are still being written, and a line for the other members that are at work. */
function WorkInProgress({ streamed }: Pick<Props, "streamed">) {
  const { view, nameOf } = useRoom();
  const silentJobs = view.working.filter((job) => !streamed?.has(job.member));
  return (
    <div class="entry activity">
      {[...(streamed ?? [])].map(([member, text]) => (
        <Speech
          key={member}
          actor={member}
          label={<Badge tone="info">writing, not yet checked</Badge>}
        >
          <div class="card streaming">
            <Text text={text} />
          </div>
        </Speech>
      ))}
      <p class="note" role="status">
        {silentJobs.length > 0 && <span class="pulse" />}
        {silentJobs.map((job) => `${nameOf(job.member)} is ${describeJob(job)}`).join(" · ")}
      </p>
    </div>
  );
}
