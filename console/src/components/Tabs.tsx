// Buttons that choose which of several panels is shown.

interface Props {
  label: string;
  names: string[];
  current: string;
  onChange: (name: string) => void;
}

export const Tabs = ({ label, names, current, onChange }: Props) => (
  <nav class="tabs grow" aria-label={label}>
    {names.map((name) => (
      <button
        key={name}
        type="button"
        aria-current={name === current}
        onClick={() => onChange(name)}
      >
        {name}
      </button>
    ))}
  </nav>
);
