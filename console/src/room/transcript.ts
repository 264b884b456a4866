// From events to the things in a conversation. Later events fill in earlier things.
import type {
  Artifact,
  Drafted,
  Given,
  Judged,
  Known,
  Questioned,
  Receipt,
  Rejected,
} from "../api/protocol";

export type Tone = "plain" | "good" | "bad" | "warn" | "info";

interface At {
  seq: number;
  time: number;
  who: string;
}

export interface Message extends At {
  type: "message";
  label: string;
  to?: string | null;
  text: string;
  inputs?: Given[];
}

export interface Note extends At {
  type: "note";
  tone: Tone;
  /** It follows the name of its actor, unless that is the hub. */
  text: string;
  detail?: string;
}

export interface Steps extends At {
  type: "steps";
  steps: Known<"thought" | "acted" | "observed" | "scouted">[];
}

export interface Draft extends At {
  type: "draft";
  fact: Drafted;
  verdicts: Judged[];
  passed?: boolean;
  rejected?: Rejected;
  next?: Drafted;
  /** Present once it is delivered. */
  delivery?: { receipt: Receipt | null };
}

export interface Question extends At {
  type: "question";
  fact: Questioned;
  approvedBy: string[];
  open: boolean;
}

export interface Child extends At {
  type: "child";
  room: string;
}

export type Item = Message | Note | Steps | Draft | Question | Child;

export class Transcript {
  private readonly all = new Set<Item>();
  private readonly homes = new Map<number, Item>();
  private readonly inputs: Given[] = [];
  private readonly drafts = new Map<number, Draft>();
  private readonly lastOfTask = new Map<string, Draft>();
  private readonly steps = new Map<number, Steps>();
  private readonly questions = new Map<number, Question>();
  private readonly children = new Set<string>();
  readonly items: Item[];

  constructor(events: Known[]) {
    for (const event of events) {
      const at = { seq: event.seq, time: event.time, who: event.actor };
      const item =
        this.gate(event, at) ?? this.work(event, at) ?? this.talk(event, at) ?? note(event, at);
      if (item) {
        this.all.add(item);
        this.homes.set(event.seq, item);
      }
    }
    this.items = [...this.all];
  }

  /** The place of the item that shows this event, or else of the last one before it. */
  placeOf(seq: number) {
    const own = this.items.indexOf(this.homes.get(seq) as Item);
    return own >= 0
      ? own
      : Math.max(
          this.items.findLastIndex((item) => item.seq <= seq),
          0,
        );
  }

  private gate({ kind, body }: Known, at: At): Item | undefined {
    switch (kind) {
      case "drafted": {
        const draft: Draft = { ...at, who: body.author, type: "draft", fact: body, verdicts: [] };
        const earlier = this.lastOfTask.get(body.task);
        if (earlier?.rejected) earlier.next = body;
        this.drafts.set(body.draft, draft);
        this.lastOfTask.set(body.task, draft);
        return draft;
      }
      case "judged":
        this.drafts.get(body.draft)?.verdicts.push(body);
        return this.drafts.get(body.draft);
      case "rejected": {
        const draft = this.drafts.get(body.draft);
        return draft && Object.assign(draft, { rejected: body });
      }
      case "passed": {
        // A member's owner sees another's draft only once it has passed.
        const fact = { ...body, work: null, adopts: null, message: null };
        const draft = this.drafts.get(body.draft) ?? {
          ...at,
          who: body.author,
          type: "draft",
          fact,
          verdicts: [],
        };
        this.all.delete(draft);
        if (body.is_message) return; // it is about to be said
        this.lastOfTask.set(body.task, draft);
        return Object.assign(draft, { passed: true });
      }
      case "ended": {
        const answer = body.status === "delivered" ? this.lastOfTask.get("") : undefined;
        if (answer) this.all.delete(answer);
        return answer && Object.assign(answer, { delivery: { receipt: body.receipt } });
      }
    }
  }

  private work(event: Known, at: At): Item | undefined {
    switch (event.kind) {
      case "thought":
      case "acted":
      case "observed":
      case "scouted": {
        const steps = this.steps.get(event.body.work) ?? { ...at, type: "steps", steps: [] };
        steps.steps.push(event);
        this.steps.set(event.body.work, steps);
        return steps;
      }
      case "spawned":
        if (this.children.has(event.body.room)) return;
        this.children.add(event.body.room);
        return { ...at, type: "child", room: event.body.room };
    }
  }

  private talk({ kind, body }: Known, at: At): Item | undefined {
    const message = (label: string, text: string, more?: Partial<Message>): Message => ({
      ...at,
      type: "message",
      label,
      text,
      ...more,
    });
    switch (kind) {
      case "given":
        this.inputs.push(body);
        return;
      case "asked":
        return message("goal", paragraphs(body.goal, body.instruction), { inputs: this.inputs });
      case "said":
        return message("", paragraphs(body.instruction, body.text), { to: body.to });
      case "assigned":
        return at.who === "hub"
          ? undefined
          : message(`task ${body.task}`, body.text, { to: body.to });
      case "guided":
        return message("guidance", body.text, { to: body.to });
      case "questioned": {
        const question: Question = {
          ...at,
          type: "question",
          fact: body,
          approvedBy: [],
          open: true,
        };
        this.questions.set(body.question, question);
        return question;
      }
      case "dismissed":
      case "replaced":
        for (const asked of this.questions.values()) asked.open &&= asked.who !== body.member;
        return;
      case "ruled":
        if (body.approves) this.questions.get(body.question)?.approvedBy.push(at.who.slice(1));
        return;
      case "replied": {
        const question = this.questions.get(body.question);
        if (question) question.open = false;
        return at.who === "hub" ? question : message("reply", body.text);
      }
    }
  }
}

function note({ kind, body, audience }: Known, at: At): Note | undefined {
  const say = (text: string, tone: Tone = "plain", detail = "", who = at.who): Note => ({
    ...at,
    who,
    type: "note",
    text,
    tone,
    detail,
  });
  switch (kind) {
    case "recalled":
      return say("follows up on an earlier conversation");
    case "assigned":
      return say(`starts on ${body.task}`, "plain", "", body.to ?? "hub");
    case "closed":
      return body.status === "done"
        ? undefined
        : say(`Task ${body.task}: ${body.status}`, "warn", body.reason, "hub");
    case "moved":
      return ["error", "stall"].includes(body.signal)
        ? say(
            `After ${body.signal === "error" ? "an error" : "a stall"}, on to ${body.step}`,
            "warn",
            body.reason,
            "hub",
          )
        : undefined;
    case "polled":
      return body.poll.about === "invitation"
        ? say(`invites ${body.voters.join(", ")}`)
        : undefined;
    case "decided":
      return say(body.summary, "plain", "", "hub");
    case "dropped":
      return body.cause === "stopped"
        ? undefined
        : say("handed its work back", "warn", body.reason, audience?.[0]);
    case "ruled":
      return say(body.approves ? "approves" : "refuses", body.approves ? "good" : "bad", body.text);
    case "paused":
      return say("paused the room", "warn", body.reason);
    case "resumed":
      return say("resumed the room");
    case "dismissed":
      return say(`removed ${body.member}`, "warn");
    case "replaced":
      return say(`replaced ${body.member} with ${body.successor.agent}`, "warn");
    case "ended":
      return say(`No answer was delivered: ${body.status}`, "bad", body.reason, "hub");
    case "erased":
      return say("The content of this room has been erased", "plain", "", "hub");
  }
}

const paragraphs = (...texts: string[]) => texts.filter(Boolean).join("\n\n");

export const filesOf = (inputs: Given[]): Artifact[] =>
  inputs.flatMap((input) => input.artifact ?? []);
