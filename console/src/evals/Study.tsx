// The page of one study, with a tab for labelling its items and a tab for its findings.
import { CircleCheck, MapPinOff } from "lucide-preact";
import { useState } from "preact/hooks";
import { post, requestJson, url } from "../api/client";
import type { Exhibit, Findings, StudySummary } from "../api/protocol";
import { ActionButton } from "../components/ActionButton";
import { Copyable } from "../components/Copyable";
import { KeptTextarea } from "../components/KeptTextarea";
import { EmptyState, ErrorMessage, Page, WhenLoaded } from "../components/Page";
import { Text } from "../components/Text";
import { Table } from "../components/values";
import { formatPercent, pluralise } from "../format";
import { useAction } from "../hooks/useAction";
import { usePolled } from "../hooks/usePolled";
import { useUser } from "../hooks/useUser";
import { IntervalPlot } from "./IntervalPlot";

const RATINGS = ["1 poor", "2", "3", "4", "5 excellent"].map((name, n) => [n + 1, name] as const);
const PREFERENCES = [
  [1, "A is better"],
  [0, "A tie"],
  [2, "B is better"],
] as const;
const PLURALS = { person: "people", model: "models" };

export const Study = ({ id, tab }: { id: string; tab?: string }) => (
  <WhenLoaded loaded={usePolled<StudySummary[]>("/studies", 30)}>
    {(studies) => {
      const study = studies.find((each) => each.study === id);
      if (!study) return <EmptyState icon={MapPinOff} title="There is no such study" />;
      const showsFindings = tab === "findings";
      return (
        <Page title={study.title}>
          {study.oversees && (
            <nav class="tabs" aria-label="Study">
              <a href={url`#/studies/${id}`} aria-current={!showsFindings}>
                Label
              </a>
              <a href={url`#/studies/${id}/findings`} aria-current={showsFindings}>
                Findings
              </a>
            </nav>
          )}
          {showsFindings ? <FindingsTab id={id} owner={study.owner} /> : <LabelTab id={id} />}
        </Page>
      );
    }}
  </WhenLoaded>
);

function LabelTab({ id }: { id: string }) {
  const [skipped, setSkipped] = useState(0);
  // After a refusal the next item may take the form's place, so the refusal is kept here.
  const [refusal, setRefusal] = useState<Refusal>();
  return (
    <>
      <ErrorMessage error={refusal?.error} />
      {refusal?.text && <Copyable text={refusal.text} />}
      <WhenLoaded
        loaded={usePolled<Exhibit | null>(url`/studies/${id}/next?skip=${skipped}`, 3600)}
      >
        {(exhibit) =>
          exhibit ? (
            <LabelForm
              key={`${exhibit.item} ${exhibit.answers.length}`}
              id={id}
              exhibit={exhibit}
              onSkip={() => setSkipped(skipped + 1)}
              onSent={setRefusal}
            />
          ) : (
            <EmptyState icon={CircleCheck} title="Nothing is left for you">
              {skipped > 0 && (
                <button type="button" onClick={() => setSkipped(0)}>
                  Go back to those you skipped
                </button>
              )}
            </EmptyState>
          )
        }
      </WhenLoaded>
    </>
  );
}

/** Why the hub did not take a form, and the answer that was written in it. */
interface Refusal {
  error: Error;
  text?: string;
}

interface LabelFormProps {
  id: string;
  exhibit: Exhibit;
  onSkip: () => void;
  onSent: (refusal?: Refusal) => void;
}

function LabelForm({ id, exhibit, onSkip, onSent }: LabelFormProps) {
  const { item, goal, inputs, answers, rubric, left } = exhibit;
  const { busy, onSubmit } = useAction();
  const send = onSubmit((fields) => {
    const text = fields.get("text")?.toString();
    const sending = answers.length
      ? post(url`/studies/${id}/labels`, { item, marks: [...fields.values()].map(Number) })
      : post(url`/studies/${id}/answers`, { item, text });
    return sending.then(
      () => onSent(),
      (error) => onSent({ error, text }),
    );
  });
  return (
    <form class="stack" onSubmit={send}>
      <section class="card stack">
        <h3>Goal</h3>
        <Text text={goal} />
        {Object.entries(inputs).map(([name, text]) => (
          <details key={name}>
            <summary>{name}</summary>
            <pre class="output">{text}</pre>
          </details>
        ))}
      </section>
      <div class="answers">
        {answers.map((answer, n) => {
          const name = answers.length > 1 ? `Answer ${"AB"[n]}` : "Answer";
          return (
            <section key={name} class="card stack" aria-label={name}>
              <h3>{name}</h3>
              <Text text={answer} />
            </section>
          );
        })}
      </div>
      {answers.length ? (
        rubric.map((criterion, n) => (
          <fieldset key={criterion} class="marks">
            <legend>{criterion}</legend>
            {(answers.length > 1 ? PREFERENCES : RATINGS).map(([mark, name]) => (
              <label key={mark}>
                <input type="radio" name={`mark${n}`} value={mark} required /> {name}
              </label>
            ))}
          </fieldset>
        ))
      ) : (
        // biome-ignore lint/a11y/noLabelWithoutControl: KeptTextarea is its control
        <label>
          Your own answer, which someone else will compare with the team's
          <KeptTextarea keptAs={`answer ${id} ${item}`} name="text" rows={4} required />
        </label>
      )}
      <p class="row">
        <button type="submit" class="primary" disabled={busy}>
          Save
        </button>
        <button type="button" onClick={onSkip}>
          Skip
        </button>
        <span class="dim">{left} left</span>
      </p>
    </form>
  );
}

const FindingsTab = ({ id, owner }: { id: string; owner: string }) => (
  <WhenLoaded loaded={usePolled<Findings>(url`/studies/${id}`)}>
    {({ plan: { sides, unanswered }, standings, agreement, labels }) => (
      <>
        <h2>
          {sides[1] ? `How often ${sides[0]} beats ${sides[1]}` : `The mean rating of ${sides[0]}`}
        </h2>
        {unanswered?.map(
          (count, side) =>
            count > 0 && (
              <p key={sides[side]} class="dim">
                Left out, since {sides[side]} withheld or never ran them: {pluralise(count, "case")}
                .
              </p>
            ),
        )}
        {!labels.length && <p class="dim">Nothing is labelled yet.</p>}
        {(["person", "model"] as const).map((by) => {
          const own = standings.filter((standing) => standing.by === by);
          const raters = labels
            .filter((label) => (label.model ? "model" : "person") === by)
            .map((label) => label.model ?? label.by);
          return (
            own[0] && (
              <section key={by} class="card stack">
                <h3>
                  {pluralise(own[0].items, "item")} labelled by {PLURALS[by]}:{" "}
                  {[...new Set(raters)].join(", ")}
                </h3>
                {own.map(({ criterion, score }) => (
                  <IntervalPlot
                    key={criterion}
                    label={criterion}
                    estimate={score}
                    {...(sides[1]
                      ? { baseline: 0.5 }
                      : { range: [1, 5], format: (n) => n.toFixed(1) })}
                  />
                ))}
              </section>
            )
          );
        })}
        <p class="dim">Bars span 95% intervals.{sides[1] && " A tie is half a win."}</p>
        {agreement.length > 0 && (
          <Table columns={["Agreement between", "Pairs of marks", "The same", "Kappa"]}>
            {agreement.map(({ between: [one, other], pairs, same, kappa }) => (
              <tr key={`${one} ${other}`}>
                <td class="fill">
                  a {one as string} and a {other as string}
                </td>
                <td>{pairs}</td>
                <td>{formatPercent(same)}</td>
                <td>{kappa?.toFixed(2) ?? "–"}</td>
              </tr>
            ))}
          </Table>
        )}
        <ShelveButton id={id} owner={owner} />
      </>
    )}
  </WhenLoaded>
);

function ShelveButton({ id, owner }: { id: string; owner: string }) {
  const user = useUser();
  if (user?.role !== "admin" && user?.name !== owner) return null;
  const shelve = () =>
    requestJson("DELETE", url`/studies/${id}`).then(() => location.assign("#/studies"));
  return (
    <p>
      <ActionButton
        action={shelve}
        confirmation="Close this study, and its findings, to everyone for good?"
      >
        Shelve
      </ActionButton>
    </p>
  );
}
