// An agent's or a person's initial, in a colour that is derived from the name.

export type Presence = "online" | "offline";

export const presenceOf = ({ online }: { online: boolean }): Presence =>
  online ? "online" : "offline";

export function Avatar({ name, presence }: { name: string; presence?: Presence }) {
  const hue = [...name].reduce((hash, char) => (hash * 47 + (char.codePointAt(0) ?? 0)) % 360, 7);
  return (
    <span class={`avatar ${presence ?? ""}`} style={{ "--hue": hue }} aria-hidden="true">
      {[...name][0]?.toUpperCase()}
    </span>
  );
}
