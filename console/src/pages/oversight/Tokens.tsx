import { useState } from "preact/hooks";
import { call, post, url } from "../../api/client";
import type { Token } from "../../api/protocol";
import { ActionButton, Await, Copyable, Problem, Table, Time } from "../../components/Page";
import { useAction, usePolled } from "../../hooks/usePolled";

export function Tokens() {
  const tokens = usePolled<Token[]>("/tokens", 30);
  const [made, setMade] = useState<Token>();
  const { busy, error, onSubmit } = useAction();
  const create = onSubmit(async (fields, form) => {
    const seconds = Number(fields.get("days")) * 86_400 || null;
    setMade(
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
      <Problem error={error} />
      {made?.secret && (
        <div class="card stack asking" role="status">
          <p>
            This is the token of <b>{made.name}</b>. Copy it now: it cannot be shown again.
          </p>
          <Copyable text={made.secret} />
        </div>
      )}
      <Await loaded={tokens}>
        {(tokens) => (
          <Table columns={["Name", "Role", "Expires", ""]}>
            {tokens.map(({ name, role, expires }, n) => (
              <tr key={`${name} ${n}`}>
                <td class="rest">{name}</td>
                <td>{role}</td>
                <td>{expires ? <Time at={expires} /> : "never"}</td>
                <td>
                  <ActionButton
                    act={() => call("DELETE", url`/tokens/${name}`)}
                    sure={`Revoke every token of ${name}, and sign them out?`}
                  >
                    Revoke
                  </ActionButton>
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Await>
    </>
  );
}
