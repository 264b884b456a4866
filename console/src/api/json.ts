// Reads JSON without rounding whole numbers that are too large for JavaScript.

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/** Such a number becomes a value that `JSON.stringify` writes out with its original digits. */
export function parseJson<T>(text: string): T {
  return JSON.parse(text, (_, value, context?: { source?: string }) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && context?.source
      ? JSON.rawJSON(context.source)
      : value,
  );
}
