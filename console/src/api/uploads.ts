// Encodes a form's files for the hub, and marks those that the hub would refuse.
import { formatBytes, sum } from "../format";
import type { HubLimits } from "./protocol";

const MB = 1e6;
/** Base64 takes four bytes for three. */
const ENCODED_SHARE = 4 / 3;

const fileInputs = (form: HTMLFormElement) => [
  ...form.querySelectorAll<HTMLInputElement>("input[type=file]"),
];
const filesOf = (input: HTMLInputElement) => [...(input.files ?? [])];

export function markTooLarge(form: HTMLFormElement, limits: HubLimits) {
  const maxTogether = (limits.message_mb * MB) / ENCODED_SHARE;
  const maxEach = Math.min(limits.artifact_mb * MB, maxTogether);
  let together = 0;
  for (const input of fileInputs(form)) {
    const files = filesOf(input);
    const large = files.find((file) => file.size > maxEach);
    together += sum(files.map((file) => file.size));
    if (large) {
      input.setCustomValidity(
        `${large.name} has ${formatBytes(large.size)}. Choose a file of up to ${formatBytes(maxEach)}.`,
      );
    } else if (files.length && together > maxTogether) {
      input.setCustomValidity(
        `The files have ${formatBytes(together)} in all. Attach up to ${formatBytes(maxTogether)}.`,
      );
    }
  }
}

export function clearSizeMarks({ currentTarget }: Event) {
  for (const input of fileInputs(currentTarget as HTMLFormElement)) input.setCustomValidity("");
}

export function encodeFiles(entries: FormDataEntryValue[]) {
  const files = entries.filter((entry) => entry instanceof File).filter((file) => file.name);
  return Promise.all(
    files.map(async (file) => ({ name: file.name, base64: await toBase64(file) })),
  );
}

const toBase64 = (file: File) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",").slice(1).at(-1) ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Choose it again.`));
    reader.readAsDataURL(file);
  });
