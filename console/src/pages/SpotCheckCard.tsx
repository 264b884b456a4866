// A certified team's live answer, for a person to label as right or wrong.
import { useState } from "preact/hooks";
import { requestJson, url } from "../api/client";
import type { SpotCheck } from "../api/protocol";
import { Avatar } from "../components/Avatar";
import { Badge } from "../components/Badge";
import { ErrorMessage } from "../components/Page";
import { SteadyButton } from "../components/SteadyButton";
import { Verbatim } from "../components/Text";
import { useAction } from "../hooks/useAction";

export function SpotCheckCard(props: { spotCheck: SpotCheck; isSettled: boolean }) {
  const { room, team, goal, answer } = props.spotCheck;
  const { busy, error, run } = useAction();
  const [given, setGiven] = useState<boolean>();
  const label = (right: boolean) => () =>
    run(async () => {
      await requestJson("PUT", url`/spot-checks/${room}`, { body: { right } });
      setGiven(right);
    });
  // The user may mend a label of their own, and not another's.
  const isLocked = busy || (props.isSettled && given === undefined);
  return (
    <article class={`card stack ${props.isSettled ? "dim" : ""}`}>
      <header class="row">
        <Avatar name={team} />
        <div class="grow">
          <a class="author" href={url`#/rooms/${room}`}>
            Is this answer of {team} right?
          </a>
          <p class="dim">It was drawn at random, to test the team's certificate.</p>
        </div>
        {props.isSettled ? <Badge>labelled</Badge> : <Badge tone="warn">spot check</Badge>}
      </header>
      <h3>Goal</h3>
      <Verbatim text={goal} />
      <h3>Answer</h3>
      <Verbatim text={answer} />
      <div class="row wrap">
        <SteadyButton aria-pressed={given === true} disabled={isLocked} onClick={label(true)}>
          Right
        </SteadyButton>
        <SteadyButton aria-pressed={given === false} disabled={isLocked} onClick={label(false)}>
          Wrong
        </SteadyButton>
        <ErrorMessage error={error} />
      </div>
    </article>
  );
}
