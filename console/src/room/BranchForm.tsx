// During a replay: opens a branch at the event that is shown.
import { GitBranch } from "lucide-preact";
import { url } from "../api/client";
import type { Budget, RoomView } from "../api/protocol";
import { KeptTextarea } from "../components/KeptTextarea";
import { ErrorMessage } from "../components/Page";
import { useAction } from "../hooks/useAction";
import { usePolled } from "../hooks/usePolled";
import { usePostOnce } from "../hooks/usePostOnce";
import { useUser } from "../hooks/useUser";
import { LIMIT_NAMES } from "./NextStep";
import { useRoom } from "./RoomContext";

const LIMITS = Object.keys(LIMIT_NAMES) as (keyof Budget)[];

export function BranchForm({ at }: { at?: number }) {
  const { id, view } = useRoom();
  const { busy, error, onSubmit } = useAction();
  const postOnce = usePostOnce();
  const models = usePolled<string[]>(url`/rooms/${id}/models`, 3600).data ?? [];
  const maySetBudget = useMaySetBudget(view);
  const branch = onSubmit(async (fields, form) => {
    const changed = LIMITS.filter((limit) => fields.get(limit));
    const limits = Object.fromEntries(changed.map((limit) => [limit, Number(fields.get(limit))]));
    const { room } = await postOnce(url`/rooms/${id}/branches`, {
      at,
      guidance: fields.get("guidance"),
      model: fields.get("model") ?? "",
      budget: changed.length ? { ...view.budget, ...limits } : null,
    });
    form.reset();
    location.hash = url`#/rooms/${room}`;
  });
  return (
    <footer>
      <form class="stack" onSubmit={branch}>
        <div class="row">
          <KeptTextarea
            keptAs={`branch ${id}`}
            name="guidance"
            class="grow"
            rows={1}
            aria-label="Guidance for the branch"
            placeholder="Guidance, if you like"
          />
          <button type="submit" class="primary" disabled={busy}>
            <GitBranch /> Branch from here
          </button>
        </div>
        {(models.length > 0 || maySetBudget) && (
          <details>
            <summary class="dim">Another model or budget</summary>
            <div class="fields">
              {models.length > 0 && (
                <label>
                  Model
                  <select name="model">
                    <option value="">The same</option>
                    {models.map((name) => (
                      <option key={name}>{name}</option>
                    ))}
                  </select>
                </label>
              )}
              {maySetBudget &&
                LIMITS.map((limit) => (
                  <label key={limit}>
                    {LIMIT_NAMES[limit]} in all
                    <input
                      name={limit}
                      type="number"
                      min={limit === "usd" ? 0 : 1}
                      step={limit === "usd" ? "any" : 1}
                      placeholder={String(view.budget?.[limit] ?? "")}
                    />
                  </label>
                ))}
            </div>
            {!view.team_owner && (
              <p class="dim">
                For another model, run{" "}
                <code>
                  moothall branch {id} --at {at} --model NAME
                </code>
                .
              </p>
            )}
          </details>
        )}
        <ErrorMessage error={error} />
      </form>
    </footer>
  );
}

function useMaySetBudget({ team_owner: owner }: RoomView) {
  const user = useUser();
  return !owner || user?.role === "admin" || user?.name === owner;
}
