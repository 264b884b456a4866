// Generates TypeScript types from the protocol's schema, so that the compiler notices changes to it.
import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

/** Mark every field as required, because the hub sends even those that a client may leave out. */
function asSentByHub(key, value) {
  if (["title", "default", "minItems", "maxItems"].includes(key)) {
    return value?.type || value?.anyOf ? value : undefined; // unless a field has that name
  }
  if (value?.$ref) return { $ref: value.$ref };
  return value?.properties ? { ...value, required: Object.keys(value.properties) } : value;
}

const schema = JSON.parse(
  readFileSync("../docs/reference/protocol.schema.json", "utf8"),
  asSentByHub,
);
const names = Object.keys(schema.$defs);
const root = {
  type: "object",
  properties: Object.fromEntries(names.map((name) => [name, { $ref: `#/$defs/${name}` }])),
  required: names,
  additionalProperties: false,
  $defs: { ...schema.$defs, JsonValue: { tsType: "unknown" } },
};
writeFileSync("src/api/schema.d.ts", await compile(root, "Protocol", { format: false }));
