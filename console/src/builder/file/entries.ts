// Reads and changes checks, tools and strategies, each of which can be written in four forms.
import type { Form } from "../../api/protocol";
import { isOptions, type Options, type Path, type TeamFile } from "./TeamFile";

export interface Entry {
  kind: string;
  options: Options;
  /** Whether its options stand under its kind, and not beside it. */
  isNested: boolean;
}

export function readEntry(value: unknown, forms: Record<string, Form>): Entry {
  const given = isOptions(value) ? value : { [String(value)]: null };
  const keys = Object.keys(given);
  const kind = keys.find((key) => Object.hasOwn(forms, key)) ?? keys[0] ?? "";
  const { [kind]: main, ...beside } = given;
  const mainKey = forms[kind]?.main;
  const takesAMapping = kind === "json_schema";
  if (isOptions(main) && (!takesAMapping || Object.hasOwn(main, mainKey ?? ""))) {
    return { kind, options: { ...main, ...beside }, isNested: true };
  }
  const options = mainKey && main !== null ? { [mainKey]: main, ...beside } : beside;
  return { kind, options, isNested: false };
}

export function setEntryOption(
  file: TeamFile,
  path: Path,
  forms: Record<string, Form>,
  key: string,
  value: unknown,
) {
  const { kind, isNested } = readEntry(file.get(path), forms);
  if (!isOptions(file.get(path))) file.set(path, { [kind]: null });
  const isBeside = Object.hasOwn(file.options(path), key);
  if (isNested && !isBeside) file.set([...path, kind, key], value);
  else if (key === forms[kind]?.main && !isBeside) file.set([...path, kind], value ?? null);
  else file.set([...path, key], value);

  const hasOptions = Object.keys(readEntry(file.get(path), forms).options).length > 0;
  if (!hasOptions) file.set(path, kind);
}
