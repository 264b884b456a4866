// Says how a room that has stopped can go on, and lets whoever pays for it raise its budget.
import { post, url } from "../api/client";
import { LOCAL } from "../api/names";
import type { Budget, RoomView } from "../api/protocol";
import { Copyable } from "../components/Copyable";
import { ErrorMessage } from "../components/Page";
import { useAction } from "../hooks/useAction";
import { actsFor, useUser } from "../hooks/useUser";
import type { RoomContent } from "./content";
import { hasStopped, useRoom } from "./RoomContext";

export const LIMIT_NAMES = { turns: "Turns", tokens: "Tokens", usd: "Dollars", seconds: "Seconds" };
type Limit = keyof Budget;

/** Return the part of its budget that the room has used up, if that is why it stopped. */
export function spentLimit(view: RoomView, { ending }: RoomContent) {
  const limit = view.status === "exhausted" ? ending?.limit : null;
  return limit && limit in LIMIT_NAMES ? (limit as Limit) : undefined;
}

const suggestedValue = (budget: Budget, limit: Limit) => budget[limit] * 2 || 1;

/** Whether the hub has paused the room because no process of its asker runs its agents. */
export const awaitsTerminal = (view: RoomView) => view.paused_by === "hub";

export function NextStep() {
  const { view, content } = useRoom();
  const user = useUser();
  const { budget, asker, team_owner: owner } = view;
  const limit = spentLimit(view, content);
  if (!budget || !user || content.charter?.parent) return null;

  // Nobody works in a room from a terminal once that command has ended.
  const mayBeInterrupted = asker === LOCAL && view.status === "running" && !view.working.length;
  if (awaitsTerminal(view) || mayBeInterrupted) {
    return <ResumeCommand lead="If its agents do not start here, run them in a terminal:" />;
  }
  if (view.paused && user.role !== "admin" && user.name !== view.paused_by) {
    return <footer class="dim">Only {view.paused_by} or an admin can lift this pause.</footer>;
  }
  if (!hasStopped(view)) return null;
  if (asker !== LOCAL && content.charter?.origin) {
    const larger = limit ? ` --budget ${limit}=${suggestedValue(budget, limit)}` : "";
    return <ResumeCommand lead="Its agents run in a terminal, so go on there:" options={larger} />;
  }
  if (!limit) return null;
  const mayRaise = owner ? user.role === "admin" || user.name === owner : actsFor(user, asker);
  if (mayRaise) return <BudgetForm budget={budget} limit={limit} />;
  return <footer class="dim">The budget is spent. Ask {whoPays(view)} to raise it.</footer>;
}

function ResumeCommand({ lead, options = "" }: { lead: string; options?: string }) {
  const { id, content } = useRoom();
  const isFromCommand = Boolean(content.charter?.origin);
  return (
    <footer class="stack">
      <p class="dim">{lead}</p>
      <Copyable
        text={isFromCommand ? `moothall resume ${id}${options}` : `await team.resume("${id}")`}
      />
    </footer>
  );
}

function whoPays({ asker, team_owner: owner }: RoomView) {
  if (!owner) return asker;
  return owner.startsWith("serve:") ? "an admin" : `${owner} or an admin`;
}

function BudgetForm({ budget, limit }: { budget: Budget; limit: Limit }) {
  const { id } = useRoom();
  const { busy, error, onSubmit } = useAction();
  const resume = onSubmit((fields) =>
    post(url`/rooms/${id}/resume`, { budget: { ...budget, [limit]: Number(fields.get(limit)) } }),
  );
  return (
    <footer class="stack">
      <ErrorMessage error={error} />
      <form class="fields" onSubmit={resume}>
        <label>
          {LIMIT_NAMES[limit]} in all, now {budget[limit].toLocaleString("en")}
          <input
            key={`${limit} ${budget[limit]}`}
            name={limit}
            type="number"
            required
            min={budget[limit]}
            step={limit === "usd" ? "any" : 1}
            defaultValue={suggestedValue(budget, limit)}
          />
        </label>
        <button type="submit" class="primary" disabled={busy}>
          Raise the budget and resume
        </button>
      </form>
    </footer>
  );
}
