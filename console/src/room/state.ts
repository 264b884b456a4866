// How a room stands after some of its events. The hub tells only how it stands now.

import type { Assigned, Charter, Known, Member, Offered, Status, Tally } from "../api/protocol";
import { type Cost, costOf } from "../format";

export interface Task extends Assigned {
  status: "open" | "running" | "done" | "failed" | "cancelled";
}

export interface Job extends Offered {
  /** When it was leased, for as long as it is. */
  since?: number;
}

export interface Span {
  member: string;
  duty: Job["duty"];
  from: number;
  to: number;
}

export class RoomState {
  charter?: Charter;
  asker = "";
  goal = "";
  status: Status = "running";
  paused = false;
  opened = 0;
  time = 0;
  /** Milliseconds spent running. */
  elapsed = 0;
  turns = 0;
  readonly members = new Map<string, Member>();
  readonly dismissed = new Set<string>();
  readonly tasks = new Map<string, Task>();
  /** For the goal, which has no name, and each task that goes on. */
  readonly steps = new Map<string, string>();
  readonly jobs = new Map<number, Job>();
  readonly spans: Span[] = [];
  readonly shared = new Map<string, unknown>();
  readonly byMember = new Map<string, Cost>();
  readonly byPurpose = new Map<string, Cost>();
  private readonly children = new Map<string, { member: string; tally?: Tally }>();
  private readonly polls = new Map<string, string>();

  constructor(events: Known[]) {
    for (const event of events) {
      const stopped = event.kind === "ended" && event.body.status !== "exhausted";
      const downtime =
        stopped || ["resumed", "hosted", "replied", "paused", "ruled"].includes(event.kind);
      if (this.time && this.status === "running" && !downtime)
        this.elapsed += event.time - this.time;
      this.time = event.time;
      this.inRoom(event);
      this.inFlow(event);
      this.atWork(event);
    }
    for (const { member, tally } of this.children.values()) if (tally) this.charge(member, tally);
  }

  get isOpen() {
    return this.status === "running" || this.status === "waiting";
  }

  /** It cannot be resumed. */
  get isOver() {
    return ["delivered", "rejected", "cancelled"].includes(this.status);
  }

  get spent(): Cost {
    return [...this.byPurpose.values()].reduce(plus, { tokens: 0, usd: 0 });
  }

  get working() {
    return [...this.jobs.values()].filter((job) => job.since !== undefined);
  }

  nameOf(actor: string) {
    return this.members.get(actor)?.name ?? actor.replace(/^@/, "");
  }

  private inRoom({ kind, body, actor, time }: Known) {
    switch (kind) {
      case "opened":
        [this.asker, this.opened] = [actor.slice(1), time];
        this.steps.set("", body.charter.flow.start);
        return this.adopt(body.charter);
      case "asked":
        this.goal = body.goal;
        return;
      case "waiting":
      case "paused":
        [this.status, this.paused] = ["waiting", kind === "paused"];
        return this.release(() => true);
      case "replied":
        return this.stir();
      case "resumed": {
        [this.status, this.paused] = ["running", false];
        const charter = body.charter ?? this.charter;
        return charter && this.adopt({ ...charter, budget: body.budget });
      }
      case "ended":
        [this.status, this.paused] = [body.status, false];
        for (const name of this.isOver ? this.steps.keys() : [])
          if (name) this.close(name, "cancelled");
        return this.release(() => true);
      case "erased":
        [this.status, this.asker, this.goal] = [body.status, body.asker, "An erased room"];
        return this.charge(body.team, body.tally);
      case "dismissed":
        this.dismissed.add(body.member);
        return this.stir();
      case "replaced":
        this.members.set(body.member, body.successor);
        this.dismissed.delete(body.member);
        this.release((job) => job.to === body.member);
        return this.stir();
      case "stored":
        if (body.value === null) this.shared.delete(body.key);
        else this.shared.set(body.key, body.value);
    }
  }

  private inFlow({ kind, body }: Known) {
    switch (kind) {
      case "assigned":
        this.tasks.set(body.task, { ...body, status: "open" });
        this.steps.set(body.task, body.step);
        return;
      case "offered":
        if (body.duty !== "turn" && body.duty !== "task") return;
        this.turns += 1;
        return this.amend(body.task, { status: "running", to: body.to });
      case "closed":
        return this.close(body.task, body.status);
      case "said":
        this.steps.set(this.jobs.get(body.work)?.task ?? "", body.step);
        return;
      case "moved":
        this.steps.set(body.task, body.step);
        return;
      case "passed":
      case "rejected": {
        const on = this.charter?.flow.steps[this.steps.get(body.task) ?? ""]?.on;
        const next = kind === "rejected" ? on?.reject : !body.is_message && on?.pass;
        if (next) this.steps.set(body.task, next);
        return;
      }
      case "polled":
        this.polls.set(body.task, body.poll.about);
        for (const entry of Object.entries(body.newcomers)) this.members.set(...entry);
        return;
      case "decided":
        for (const handle of this.polls.get(body.task) === "invitation" ? body.chosen : []) {
          const member = this.members.get(handle);
          if (member) this.members.set(handle, { ...member, seated: true });
        }
    }
  }

  private atWork({ kind, body, actor, time }: Known) {
    switch (kind) {
      case "offered":
        this.jobs.set(body.work, { ...body });
        return;
      case "leased": {
        const job = this.jobs.get(body.work);
        if (job) job.since = time;
        return;
      }
      case "called":
        return this.spend(actor, body.spent_on, costOf(body.call.usage));
      case "spawned":
        this.children.set(body.room, { ...this.children.get(body.room), member: actor });
        return;
      case "charged":
        Object.assign(this.children.get(body.room) ?? {}, { tally: body.tally });
        return;
      case "dropped":
      case "questioned":
        return this.release((job) => job.work === body.work);
      case "drafted":
      case "judged":
      case "said":
      case "voted": {
        // A message waits at the gate, and an inconclusive check is tried again.
        const goesOn =
          kind === "drafted" ? body.message : kind === "judged" && body.outcome === "inconclusive";
        return this.release((job) => job.work === body.work, !goesOn);
      }
      case "closed":
      case "decided":
      case "moved":
      case "polled":
      case "rejected":
        return this.release((job) => job.task === body.task, true);
    }
  }

  private adopt(charter: Charter) {
    this.charter = charter;
    for (const entry of Object.entries(charter.members)) this.members.set(...entry);
  }

  private stir() {
    if (this.status === "waiting" && !this.paused && !this.charter?.parent) this.status = "running";
  }

  private close(name: string, status: Task["status"]) {
    this.steps.delete(name);
    this.amend(name, { status });
  }

  private amend(name: string, changes: Partial<Task>) {
    Object.assign(this.tasks.get(name) ?? {}, changes);
  }

  private release(chosen: (job: Job) => boolean, forGood = false) {
    for (const job of [...this.jobs.values()].filter(chosen)) {
      if (job.since)
        this.spans.push({ member: job.to, duty: job.duty, from: job.since, to: this.time });
      job.since = undefined;
      if (forGood) this.jobs.delete(job.work);
    }
  }

  private charge(member: string, tally: Tally) {
    this.turns += tally.turns;
    for (const [purpose, usage] of [tally.usage_by, tally.in_flight ?? {}].flatMap(
      Object.entries,
    )) {
      this.spend(member, purpose, costOf(usage));
    }
  }

  private spend(member: string, purpose: string, cost: Cost) {
    this.byMember.set(member, plus(cost, this.byMember.get(member)));
    this.byPurpose.set(purpose, plus(cost, this.byPurpose.get(purpose)));
  }
}

function plus(one: Cost, other?: Cost): Cost {
  const both = (part: keyof Cost) => (one[part] ?? 0) + (other?.[part] ?? 0);
  return { tokens: both("tokens"), usd: both("usd"), replayed: both("replayed") };
}
