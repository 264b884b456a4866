// Groups a room's events into the items that its conversation shows.
//
// Several events can belong to one item. A draft, for example, collects its verdicts as they come.
import type {
  Drafted,
  Given,
  Judged,
  Offered,
  Poll,
  Questioned,
  ReadableEvent,
  Receipt,
  Rejected,
} from "../api/protocol";
import type { Tone } from "../components/Badge";

/** The event at which an item begins. */
export interface ItemOrigin {
  seq: number;
  time: number;
  actor: string;
}

export interface MessageItem extends ItemOrigin {
  type: "message";
  label: string;
  to?: string | null;
  text: string;
  inputs?: Given[];
  /** For guidance: no member that it is for has begun any work since. */
  isUnread?: boolean;
}

export interface NoteItem extends ItemOrigin {
  type: "note";
  tone: Tone;
  /** Shown after the actor's name, unless the actor is the hub. */
  text: string;
  detail?: string;
}

/** The thoughts, tool calls and searches within one piece of work. */
export interface ReasoningItem extends ItemOrigin {
  type: "reasoning";
  steps: ReadableEvent<"thought" | "acted" | "observed" | "scouted">[];
}

export interface DraftItem extends ItemOrigin {
  type: "draft";
  drafted: Drafted;
  verdicts: Judged[];
  passed?: boolean;
  rejected?: Rejected;
  /** The earlier draft that this one puts forward unchanged, such as a vote's winner. */
  adopted?: DraftItem;
  /** The draft that replaced this rejected one. */
  next?: Drafted;
  /** Present once the draft is delivered. */
  delivery?: { receipt: Receipt | null };
}

export interface QuestionItem extends ItemOrigin {
  type: "question";
  questioned: Questioned;
  approvedBy: string[];
}

export interface ChildRoomItem extends ItemOrigin {
  type: "child";
  room: string;
}

/** The rooms that this one follows up on, or that it has branched from. */
export interface EarlierRoomItem extends ItemOrigin {
  type: "earlier" | "original";
  room: string;
}

export type TranscriptItem =
  | MessageItem
  | NoteItem
  | ReasoningItem
  | DraftItem
  | QuestionItem
  | ChildRoomItem
  | EarlierRoomItem;

/** The name of the task that is the room's goal. */
const GOAL = "";

export class Transcript {
  readonly items: TranscriptItem[];

  /** In display order. To move an item to the end, delete it, and it is added again. */
  private readonly ordered = new Set<TranscriptItem>();
  private readonly itemBySeq = new Map<number, TranscriptItem>();
  private readonly inputs: Given[] = [];
  private readonly drafts = new Map<number, DraftItem>();
  private readonly lastDraftByTask = new Map<string, DraftItem>();
  private readonly reasoningByWork = new Map<number, ReasoningItem>();
  private readonly questions = new Map<number, QuestionItem>();
  private readonly childRooms = new Set<string>();
  private readonly offers = new Map<number, Offered>();
  private readonly pollByTask = new Map<string, Poll>();
  private readonly guidance: MessageItem[] = [];

  constructor(events: ReadableEvent[]) {
    for (const event of events) {
      const origin = { seq: event.seq, time: event.time, actor: event.actor };
      const item =
        this.draftFor(event, origin) ??
        this.workFor(event, origin) ??
        this.messageFor(event, origin) ??
        this.voteFor(event, origin) ??
        noteFor(event, origin);
      if (item) {
        this.ordered.add(item);
        this.itemBySeq.set(event.seq, item);
      }
    }
    this.items = [...this.ordered];
  }

  /** Return the index of the item that shows this event, or else of the last item before it. */
  indexOf(seq: number) {
    const item = this.itemBySeq.get(seq);
    const index = item ? this.items.indexOf(item) : -1;
    if (index >= 0) return index;
    const earlier = this.items.findLastIndex((each) => each.seq <= seq);
    return Math.max(earlier, 0);
  }

  private draftFor({ kind, body }: ReadableEvent, origin: ItemOrigin): DraftItem | undefined {
    switch (kind) {
      case "drafted": {
        const draft = newDraft(body, origin);
        draft.adopted = body.adopts ? this.lastDraftByTask.get(body.adopts) : undefined;
        const previous = this.lastDraftByTask.get(body.task);
        if (previous?.rejected) previous.next = body;
        this.drafts.set(body.draft, draft);
        this.lastDraftByTask.set(body.task, draft);
        return draft;
      }
      case "judged": {
        const draft = this.drafts.get(body.draft);
        draft?.verdicts.push(body);
        return draft;
      }
      case "rejected": {
        const draft = this.drafts.get(body.draft);
        if (draft) draft.rejected = body;
        return draft;
      }
      case "passed": {
        // A member's owner first sees another member's draft when it passes.
        const draft =
          this.drafts.get(body.draft) ??
          newDraft({ ...body, work: null, adopts: null, message: null }, origin);
        this.ordered.delete(draft);
        if (body.is_message) return; // a `said` event follows, with the same text
        this.lastDraftByTask.set(body.task, draft);
        draft.passed = true;
        return draft;
      }
      case "ended": {
        const answer = this.lastDraftByTask.get(GOAL);
        if (!answer || body.status !== "delivered") return;
        this.ordered.delete(answer);
        answer.delivery = { receipt: body.receipt };
        return answer;
      }
    }
  }

  private workFor(event: ReadableEvent, origin: ItemOrigin): TranscriptItem | undefined {
    switch (event.kind) {
      case "thought":
      case "acted":
      case "observed":
      case "scouted": {
        const { work } = event.body;
        const item = this.reasoningByWork.get(work) ?? { ...origin, type: "reasoning", steps: [] };
        item.steps.push(event);
        this.reasoningByWork.set(work, item);
        return item;
      }
      case "offered":
        this.offers.set(event.body.work, event.body);
        return;
      case "leased": {
        const offer = this.offers.get(event.body.work);
        if (!offer || offer.duty === "check" || offer.duty === "poll") return;
        for (const each of this.guidance)
          if (!each.to || each.to === offer.to) each.isUnread = false;
        return;
      }
      case "spawned":
        if (this.childRooms.has(event.body.room)) return;
        this.childRooms.add(event.body.room);
        return { ...origin, type: "child", room: event.body.room };
    }
  }

  private voteFor({ kind, body }: ReadableEvent, origin: ItemOrigin): NoteItem | undefined {
    if (kind === "polled") this.pollByTask.set(body.task, body.poll);
    if (kind !== "voted") return;
    const poll = this.pollByTask.get(this.offers.get(body.work)?.task ?? GOAL);
    if (poll?.about !== "drafts" && poll?.about !== "conclusion") return;
    const author = body.option && poll.authors[body.option - 1];
    const choice = poll.about === "drafts" ? `the draft of ${author}` : "the conclusion";
    const refusal = poll.about === "drafts" || body.missing ? "does not vote" : "votes against it";
    const text = body.weight ? `votes for ${choice}` : refusal;
    return { ...origin, type: "note", tone: "plain", text, detail: body.reason };
  }

  private messageFor(
    { kind, body }: ReadableEvent,
    origin: ItemOrigin,
  ): TranscriptItem | undefined {
    const message = (label: string, text: string, more?: Partial<MessageItem>): MessageItem => ({
      ...origin,
      type: "message",
      label,
      text,
      ...more,
    });
    switch (kind) {
      case "recalled":
        return body.room ? { ...origin, type: "earlier", room: body.room } : undefined;
      case "branched":
        // The draft that waits at the gate is checked anew.
        for (const draft of this.drafts.values()) {
          if (!draft.passed && !draft.rejected) draft.verdicts = [];
        }
        return { ...origin, type: "original", room: body.room };
      case "given":
        this.inputs.push(body);
        return;
      case "asked":
        return message("goal", paragraphs(body.goal, body.instruction), { inputs: this.inputs });
      case "said":
        return message("", paragraphs(body.instruction, body.text), { to: body.to });
      case "assigned":
        if (origin.actor === "hub") return; // a branch of the flow gets only a note
        return message(`task ${body.task}`, body.text, { to: body.to });
      case "guided": {
        const guidance = message("guidance", body.text, { to: body.to, isUnread: true });
        this.guidance.push(guidance);
        return guidance;
      }
      case "questioned": {
        const question: QuestionItem = {
          ...origin,
          type: "question",
          questioned: body,
          approvedBy: [],
        };
        this.questions.set(body.question, question);
        return question;
      }
      case "ruled":
        if (body.approves)
          this.questions.get(body.question)?.approvedBy.push(origin.actor.slice(1));
        return;
      case "replied":
        // The hub's reply only sums up approvals, which have their own notes.
        if (origin.actor === "hub") return this.questions.get(body.question);
        return message("reply", body.text);
    }
  }
}

const newDraft = (drafted: Drafted, origin: ItemOrigin): DraftItem => ({
  ...origin,
  actor: drafted.author,
  type: "draft",
  drafted,
  verdicts: [],
});

const paragraphs = (...texts: string[]) => texts.filter(Boolean).join("\n\n");

/** Return the one-line note that describes this event, if it deserves one. */
function noteFor(
  { kind, body, audience }: ReadableEvent,
  origin: ItemOrigin,
): NoteItem | undefined {
  const note = (text: string, more?: Partial<NoteItem>): NoteItem => ({
    ...origin,
    type: "note",
    tone: "plain",
    text,
    ...more,
  });
  const hubNote = (text: string, more?: Partial<NoteItem>) => note(text, { actor: "hub", ...more });
  switch (kind) {
    case "recalled":
      return note("follows up on an earlier conversation");
    case "assigned":
      return note(`starts on ${body.task}`, { actor: body.to ?? "hub" });
    case "closed":
      if (body.status === "done") return;
      return hubNote(`Task ${body.task}: ${body.status}`, { tone: "warn", detail: body.reason });
    case "moved": {
      if (body.signal !== "error" && body.signal !== "stall") return;
      const cause = body.signal === "error" ? "an error" : "a stall";
      return hubNote(`After ${cause}, on to ${body.step}`, { tone: "warn", detail: body.reason });
    }
    case "polled":
      if (body.poll.about !== "invitation") return;
      return note(`invites ${body.voters.join(", ")}`);
    case "decided":
      return hubNote(body.summary);
    case "dropped": {
      if (body.cause === "stopped") return;
      const actor = audience?.[0] ?? origin.actor;
      return note("handed its work back", { actor, tone: "warn", detail: body.reason });
    }
    case "ruled":
      if (body.approves) return note("approves", { tone: "good", detail: body.text });
      return note("refuses", { tone: "bad", detail: body.text });
    case "paused":
      return note("paused the room", { tone: "warn", detail: body.reason });
    case "resumed":
      return note("resumed the room");
    case "dismissed":
      return note(`removed ${body.member}`, { tone: "warn" });
    case "replaced":
      return note(`replaced ${body.member} with ${body.successor.agent}`, { tone: "warn" });
    case "ended":
      return hubNote(`No answer was delivered: ${body.status}.`, {
        tone: "bad",
        detail: body.reason,
      });
    case "erased":
      return hubNote("The content of this room has been erased");
  }
}
