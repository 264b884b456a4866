// The page on which the user picks a team and gives it a goal.
import { TriangleAlert } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { requestJson, url } from "../api/client";
import type { Input, Listing, OfferedTeam, Result } from "../api/protocol";
import { clearSizeMarks, encodeFiles, markTooLarge } from "../api/uploads";
import { Avatar, presenceOf } from "../components/Avatar";
import { Copyable } from "../components/Copyable";
import { KeptTextarea } from "../components/KeptTextarea";
import { ErrorMessage, Page, TextWithCode, WhenLoaded } from "../components/Page";
import { submitOnEnter, useAction } from "../hooks/useAction";
import { usePolled } from "../hooks/usePolled";
import { useUser } from "../hooks/useUser";

/** The handle of the lead, which forms a team for a goal. It is listed first. */
const LEAD = "ask";

export function NewGoal({ handle }: { handle?: string }) {
  const teams = usePolled<OfferedTeam[]>("/teams", 10);
  const namedAgent = usePolled<Listing>(handle ? url`/agents/${handle}` : null, 10);
  return (
    <Page
      title="What should the team do?"
      subtitle="Nothing is delivered until someone other than its author has checked it."
    >
      <ErrorMessage error={handle ? namedAgent.error : undefined} />
      <WhenLoaded loaded={teams}>
        {(teams) => {
          const cards = teams
            .map((team) => team.card)
            .sort((a, b) => Number(b.handle === LEAD) - Number(a.handle === LEAD));
          if (handle && namedAgent.data?.handle === handle && namedAgent.data.kind !== "team")
            cards.unshift(namedAgent.data);
          const card = handle ? cards.find((card) => card.handle === handle) : cards[0];
          if (!cards.length && !handle) return <NoTeams />;
          return (
            <>
              {card && (
                <GoalForm
                  card={card}
                  defaultGoal={teams.find((team) => team.card === card)?.goal}
                />
              )}
              <h2>Who takes it</h2>
              <div class="grid">
                {cards.map((each) => (
                  <a
                    key={each.handle}
                    class="card choice"
                    href={url`#/new/${each.handle}`}
                    aria-current={each === card}
                  >
                    <Avatar name={each.name} presence={presenceOf(each)} />
                    <div>
                      <b>{each.handle === LEAD ? "A team that forms itself" : each.name}</b>
                      <p class="dim">{each.description}</p>
                    </div>
                  </a>
                ))}
              </div>
            </>
          );
        }}
      </WhenLoaded>
    </Page>
  );
}

export const NoTeams = () => (
  <div class="card stack">
    <h2>This hub offers no team yet</h2>
    <p>
      Start it with a model, so that a team can form itself, or with a team file or template. You
      can also ask <a href="#/agents">a single agent</a>.
    </p>
    <Copyable text="moothall serve --model local --team code" />
  </div>
);

function GoalForm({ card, defaultGoal }: { card: Listing; defaultGoal?: string }) {
  const { busy, error, onSubmit } = useAction();
  const user = useUser();
  const lastSent = useRef({ body: "", key: "" });
  const start = onSubmit(async (fields, form) => {
    if (user) markTooLarge(form, user.limits);
    if (!form.reportValidity()) return;
    const inputs: Record<string, unknown> = {};
    for (const name of Object.keys(card.inputs)) {
      const [file] = await encodeFiles(fields.getAll(`file:${name}`));
      const value = file ?? fields.get(`text:${name}`);
      if (value) inputs[name] = value;
    }
    const body = {
      team: card.handle,
      goal: fields.get("goal"),
      inputs,
      files: await encodeFiles(fields.getAll("files")),
    };
    // An unchanged form keeps its key, so that resending it after an error opens no second room.
    if (lastSent.current.body !== JSON.stringify(body)) {
      lastSent.current = {
        body: JSON.stringify(body),
        key: crypto.getRandomValues(new Uint32Array(4)).join("-"),
      };
    }
    const { room } = await requestJson<Result>("POST", "/rooms", {
      body,
      headers: { "Idempotency-Key": lastSent.current.key },
    });
    form.reset();
    lastSent.current.body = "";
    location.hash = url`#/rooms/${room}`;
  });
  return (
    <form class="card stack goal-form" onSubmit={start} onChange={clearSizeMarks}>
      <KeptTextarea
        keptAs="goal"
        name="goal"
        rows={3}
        required={!defaultGoal}
        aria-label="Goal"
        placeholder={defaultGoal || `A goal for ${card.handle === LEAD ? "the team" : card.name}`}
        onKeyDown={submitOnEnter}
      />
      {Object.entries(card.inputs).map(([name, input]) => (
        <InputField key={`${card.handle} ${name}`} team={card.handle} name={name} input={input} />
      ))}
      {card.redact.length > 0 && (
        <p class="callout warn">
          <TriangleAlert />{" "}
          <span>
            The hub receives what you type here, and redacts it before any model or log sees it. To
            redact on your own machine instead, use <code>moothall run</code>.
          </span>
        </p>
      )}
      {!card.online && (
        <p class="callout warn">
          <TriangleAlert /> {card.name}{" "}
          {card.locked_out
            ? `cannot work until an admin gives ${card.owner} a new token.`
            : "is offline. The room will wait for it."}
        </p>
      )}
      <ErrorMessage error={error} />
      <div class="row">
        <label class="grow">
          Files to attach <input type="file" name="files" multiple />
        </label>
        <button type="submit" class="primary" disabled={busy || card.locked_out}>
          Start
        </button>
      </div>
    </form>
  );
}

function InputField({ team, name, input }: { team: string; name: string; input: Input }) {
  const [hasFile, setHasFile] = useState(false);
  const isRequired = input.required && input.default === null;
  return (
    <fieldset class="stack">
      <legend>
        <b>{name}</b>{" "}
        <span class="dim">
          <TextWithCode text={input.description} />
          {isRequired ? "" : " (optional)"}
        </span>
      </legend>
      {input.type === "text" && (
        <KeptTextarea
          keptAs={`input ${team} ${name}`}
          name={`text:${name}`}
          rows={2}
          required={isRequired && !hasFile}
          aria-label={name}
          placeholder={input.default ?? "Type it, or choose a file"}
        />
      )}
      <input
        type="file"
        name={`file:${name}`}
        aria-label={`${name}, as a file`}
        required={isRequired && input.type === "file"}
        onChange={(event) => setHasFile(Boolean(event.currentTarget.files?.length))}
      />
    </fieldset>
  );
}
