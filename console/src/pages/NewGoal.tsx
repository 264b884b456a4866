// The page on which the user picks a team and gives it a goal.
import { TriangleAlert } from "lucide-preact";
import { url } from "../api/client";
import { LEAD } from "../api/names";
import type { Listing, OfferedTeam, UnlistedTeam } from "../api/protocol";
import { Avatar, presenceOf } from "../components/Avatar";
import { Copyable } from "../components/Copyable";
import { type Addressee, GoalForm } from "../components/GoalForm";
import { ErrorMessage, Page, WhenLoaded } from "../components/Page";
import { usePolled } from "../hooks/usePolled";

/** A team or an agent with a card, or a template, which has none. */
interface Choice extends Addressee {
  team: string;
  description: string;
  card?: Listing;
}

const fromCard = (card: Listing, goal = ""): Choice => ({
  ...card,
  name: card.handle === LEAD ? "the team" : card.name,
  team: card.handle,
  goal,
  card,
});

export function NewGoal({ team }: { team?: string }) {
  const isHandle = team !== undefined && !team.includes(":");
  const teams = usePolled<OfferedTeam[]>("/teams", 10);
  const agent = usePolled<Listing>(isHandle ? url`/agents/${team}` : null, 10);
  const templates = (usePolled<UnlistedTeam[]>("/templates", 3600).data ?? []).map(
    (template): Choice => ({ ...template, team: template.source }),
  );
  return (
    <Page
      title="What should the team do?"
      subtitle="Nothing is delivered until someone other than its author has checked it."
    >
      <ErrorMessage error={isHandle ? agent.error : undefined} />
      <WhenLoaded loaded={teams}>
        {(teams) => {
          const onHub = teams
            .map(({ card, goal }) => fromCard(card, goal))
            .sort((a, b) => Number(b.team === LEAD) - Number(a.team === LEAD));
          if (isHandle && agent.data?.handle === team && agent.data.kind !== "team")
            onHub.unshift(fromCard(agent.data));
          const all = [...onHub, ...templates];
          const chosen = team ? all.find((each) => each.team === team) : all[0];
          if (!all.length && !team) return <NoTeams />;
          return (
            <>
              {chosen && <Goal choice={chosen} />}
              <Choices title="Who takes it" choices={onHub} chosen={chosen} />
              <Choices title="Templates" choices={templates} chosen={chosen} />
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

function Goal({ choice }: { choice: Choice }) {
  const { card } = choice;
  function onOpened(room: string, form: HTMLFormElement) {
    form.reset();
    location.hash = url`#/rooms/${room}`;
  }
  return (
    <GoalForm
      addressee={choice}
      findTeam={() => choice.team}
      onOpened={onOpened}
      disabled={card?.locked_out}
    >
      {card && !card.online && (
        <p class="callout warn">
          <TriangleAlert /> {card.name}{" "}
          {card.locked_out
            ? `cannot work until an admin gives ${card.owner} a new token.`
            : "is offline. The room will wait for it."}
        </p>
      )}
    </GoalForm>
  );
}

function Choices({
  title,
  choices,
  chosen,
}: {
  title: string;
  choices: Choice[];
  chosen?: Choice;
}) {
  if (!choices.length) return null;
  return (
    <>
      <h2>{title}</h2>
      <div class="grid">
        {choices.map((each) => (
          <a
            key={each.team}
            class="card choice"
            href={url`#/new/${each.team}`}
            aria-current={each === chosen}
            onClick={() => document.querySelector("main")?.scrollTo({ top: 0 })}
          >
            <Avatar
              name={each.card?.name ?? each.name}
              presence={each.card && presenceOf(each.card)}
            />
            <div>
              <b>{each.team === LEAD ? "A team that forms itself" : each.name}</b>
              <p class="dim">{each.description}</p>
            </div>
          </a>
        ))}
      </div>
    </>
  );
}
