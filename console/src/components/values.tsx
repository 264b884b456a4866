// Displays single values and tables of values.
import { formatTime } from "../format";
import type { WithChildren } from "./Page";

export const Time = ({ at }: { at: number }) => (
  <time dateTime={new Date(at).toISOString()} title={new Date(at).toLocaleString()}>
    {formatTime(at)}
  </time>
);

/** A large number with a label under it. */
export const Stat = ({ label, children }: WithChildren & { label: string }) => (
  <div class="stat">
    <b>{children}</b>
    <span class="dim">{label}</span>
  </div>
);

export const Table = ({ columns, children }: WithChildren & { columns: string[] }) => (
  <div class="card table">
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </div>
);
