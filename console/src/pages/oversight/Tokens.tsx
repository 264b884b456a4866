// The tab on which an admin creates and revokes tokens.
import { useState } from "preact/hooks";
import { post, requestJson, url } from "../../api/client";
import type { Token } from "../../api/protocol";
import { ActionButton } from "../../components/ActionButton";
import { Badge } from "../../components/Badge";
import { Copyable } from "../../components/Copyable";
import { ErrorMessage, WhenLoaded } from "../../components/Page";
import { Table, Time } from "../../components/values";
import { useAction } from "../../hooks/useAction";
import { usePolled } from "../../hooks/usePolled";

const hasExpired = ({ expires }: Pick<Token, "expires">) =>
  expires !== null && expires <= Date.now();

function revocationQuestion(name: string, tokens: Token[]) {
  const admins = tokens.filter((token) => token.role === "admin" && !hasExpired(token));
  const question = `Revoke every token of ${name}, and sign them out?`;
  if (!admins.length || admins.some((admin) => admin.name !== name)) return question;
  return `${name} is the last admin. A new one can then be made only on the hub's own machine. ${question}`;
}

export function Tokens() {
  const tokens = usePolled<Token[]>("/tokens", 30);
  const [created, setCreated] = useState<Token>();
  const { busy, error, onSubmit } = useAction();
  const create = onSubmit(async (fields, form) => {
    const seconds = Number(fields.get("days")) * 86_400 || null;
    setCreated(
      await post<Token>("/tokens", { name: fields.get("name"), role: fields.get("role"), seconds }),
    );
    form.reset();
  });
  return (
    <>
      <form class="fields" onSubmit={create}>
        <label>
          Name <input name="name" required />
        </label>
        <label>
          Role{" "}
          <select name="role">
            {["agent", "asker", "auditor", "admin"].map((role) => (
              <option key={role}>{role}</option>
            ))}
          </select>
        </label>
        <label>
          Days until it expires <input name="days" type="number" min={1} placeholder="Never" />
        </label>
        <button type="submit" class="primary" disabled={busy}>
          Create token
        </button>
      </form>
      <ErrorMessage error={error} />
      {created?.secret && (
        <div class="card stack needs-attention" role="status">
          <p>
            This is the token of <b>{created.name}</b>. Copy it now: it cannot be shown again.
          </p>
          <Copyable text={created.secret} />
        </div>
      )}
      <WhenLoaded loaded={tokens}>
        {(tokens) => (
          <Table columns={["Name", "Role", "Expires", ""]}>
            {tokens.map(({ name, role, expires }, n) => (
              <tr key={`${name} ${n}`}>
                <td class="fill">{name}</td>
                <td>{role}</td>
                <td>
                  {expires ? <Time at={expires} /> : "never"}{" "}
                  {hasExpired({ expires }) && <Badge tone="bad">expired</Badge>}
                </td>
                <td>
                  <ActionButton
                    action={() => requestJson("DELETE", url`/tokens/${name}`)}
                    confirmation={revocationQuestion(name, tokens)}
                  >
                    Revoke
                  </ActionButton>
                </td>
              </tr>
            ))}
          </Table>
        )}
      </WhenLoaded>
    </>
  );
}
