import { TriangleAlert } from "lucide-preact";
import { useRef } from "preact/hooks";
import { call, url } from "../api/client";
import type { Input, Listing, OfferedTeam, Result } from "../api/protocol";
import { Avatar, Await, Copyable, Page, Problem, Words } from "../components/Page";
import { sendOnEnter } from "../components/QuestionForm";
import { useAction, usePolled } from "../hooks/usePolled";

/** The team that forms another, for a goal that names none. */
const LEAD = "ask";

export function Start({ handle }: { handle?: string }) {
  const teams = usePolled<OfferedTeam[]>("/teams", 10);
  const named = usePolled<Listing>(handle ? url`/agents/${handle}` : null, 10);
  return (
    <Page
      title="What should the team do?"
      lead="Nothing is delivered until someone other than its author has checked it."
    >
      <Problem error={handle ? named.error : undefined} />
      <Await loaded={teams}>
        {(teams) => {
          const cards = teams
            .map((team) => team.card)
            .sort((a, b) => +(b.handle === LEAD) - +(a.handle === LEAD));
          if (handle && named.data?.handle === handle && named.data.kind !== "team")
            cards.unshift(named.data);
          const card = handle ? cards.find((card) => card.handle === handle) : cards[0];
          if (!cards.length && !handle) return <NoTeams />;
          return (
            <>
              {card && (
                <Goal card={card} standard={teams.find((team) => team.card === card)?.goal} />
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
                    <Avatar name={each.name} presence={each.online ? "online" : "offline"} />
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
      </Await>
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

function Goal({ card, standard }: { card: Listing; standard?: string }) {
  const { busy, error, onSubmit } = useAction();
  const sent = useRef({ body: "", key: "" });
  const start = onSubmit(async (fields) => {
    const inputs: Record<string, unknown> = {};
    for (const name of Object.keys(card.inputs)) {
      const [file] = await uploads(fields.getAll(`file:${name}`));
      const value = file ?? fields.get(`text:${name}`);
      if (value) inputs[name] = value;
    }
    const body = {
      team: card.handle,
      goal: fields.get("goal"),
      inputs,
      files: await uploads(fields.getAll("files")),
    };
    // The same form keeps its key, so that sending it again after a broken link opens no second room.
    if (sent.current.body !== JSON.stringify(body)) {
      sent.current = {
        body: JSON.stringify(body),
        key: crypto.getRandomValues(new Uint32Array(4)).join("-"),
      };
    }
    const { room } = await call<Result>("POST", "/rooms", {
      body,
      headers: { "Idempotency-Key": sent.current.key },
    });
    location.hash = url`#/rooms/${room}`;
  });
  return (
    <form class="card stack start" onSubmit={start}>
      <textarea
        name="goal"
        rows={3}
        required={!standard}
        aria-label="Goal"
        placeholder={standard || `A goal for ${card.handle === LEAD ? "the team" : card.name}`}
        onKeyDown={sendOnEnter}
      />
      {Object.entries(card.inputs).map(([name, input]) => (
        <Field key={`${card.handle} ${name}`} name={name} input={input} />
      ))}
      {card.redact.length > 0 && (
        <p class="callout warn">
          <TriangleAlert />{" "}
          <span>
            This team redacts before its models, but the hub's log keeps what you type here.{" "}
            <code>moothall run</code> redacts on your own machine.
          </span>
        </p>
      )}
      {!card.online && (
        <p class="callout warn">
          <TriangleAlert /> {card.name} is offline. The room will wait for it.
        </p>
      )}
      <Problem error={error} />
      <div class="row">
        <label class="grow">
          Files to attach <input type="file" name="files" multiple />
        </label>
        <button type="submit" class="primary" disabled={busy}>
          Start
        </button>
      </div>
    </form>
  );
}

const Field = ({ name, input }: { name: string; input: Input }) => (
  <fieldset class="stack">
    <legend>
      <b>{name}</b>{" "}
      <span class="dim">
        <Words text={input.description} />
        {input.required && input.default === null ? "" : " (optional)"}
      </span>
    </legend>
    {input.type === "text" && (
      <textarea
        name={`text:${name}`}
        rows={2}
        aria-label={name}
        placeholder={input.default ?? "Type it, or choose a file"}
      />
    )}
    <input
      type="file"
      name={`file:${name}`}
      aria-label={`${name}, as a file`}
      required={input.required && input.type === "file"}
    />
  </fieldset>
);

function uploads(entries: FormDataEntryValue[]) {
  const files = entries.filter((entry) => entry instanceof File).filter((file) => file.name);
  return Promise.all(files.map(async (file) => ({ name: file.name, base64: await base64(file) })));
}

const base64 = (file: File) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",").slice(1).at(-1) ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Choose it again.`));
    reader.readAsDataURL(file);
  });
