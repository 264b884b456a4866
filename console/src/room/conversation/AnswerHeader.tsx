// The heading of a delivered answer: how it was checked, and the ways to take it away.
import { strToU8, zipSync } from "fflate";
import { BadgeCheck, Download, TriangleAlert } from "lucide-preact";
import { useContext } from "preact/hooks";
import type { Completion, Receipt } from "../../api/protocol";
import { type RoomSource, RoomSourceContext } from "../../api/roomSource";
import { ActionButton } from "../../components/ActionButton";
import { Badge, EvidenceBadge } from "../../components/Badge";
import { CopyButton } from "../../components/Copyable";
import { downloadFile } from "../../components/FileList";
import { formatJson } from "../../format";

const RECEIPT_FILES = ["receipt.json", "receipt.restored.json"];

interface Props {
  /** The text that is shown. Under redaction, it may have the asker's original values. */
  text: string;
  signed: Completion;
  receipt: Receipt | null;
}

export function AnswerHeader({ text, signed, receipt }: Props) {
  const source = useContext(RoomSourceContext);
  return (
    <header class="row">
      {receipt ? (
        <HowChecked receipt={receipt} />
      ) : (
        <>
          <TriangleAlert /> <b>Answer, not checked</b>
        </>
      )}
      <span class="grow" />
      <CopyButton text={text} />
      {receipt && (
        <>
          <ActionButton action={() => downloadAll(source, signed, receipt)}>
            <Download /> {text === signed.text ? "Answer" : "Redacted answer"}
          </ActionButton>
          <button
            type="button"
            onClick={() => downloadFile(`receipt-${receipt.room}.json`, formatJson(receipt))}
          >
            <Download /> Receipt
          </button>
        </>
      )}
    </header>
  );
}

function HowChecked({ receipt }: { receipt: Receipt }) {
  const passes = receipt.verdicts.filter((verdict) => verdict.outcome === "pass");
  return (
    <>
      <BadgeCheck size={20} />
      <b>Checked answer</b>
      {[...new Set(passes.map((verdict) => verdict.kind))].map((kind) => (
        <EvidenceBadge key={kind} kind={kind}>
          {kind}
        </EvidenceBadge>
      ))}
      {passes.some((verdict) => verdict.same_model) && (
        <Badge tone="warn" title="The model that wrote this answer also judged it.">
          same model
        </Badge>
      )}
    </>
  );
}

/** Download what was signed as a zip file, under the names that `moothall verify` looks for. */
async function downloadAll(source: RoomSource, signed: Completion, receipt: Receipt) {
  const files: Record<string, Uint8Array> = {
    "answer.txt": strToU8(signed.text),
    "receipt.json": strToU8(formatJson(receipt)),
  };
  for (const { name, digest } of signed.artifacts) {
    const savedName = RECEIPT_FILES.includes(name) ? `artifact-${name}` : name;
    files[savedName] = new Uint8Array(await source.readFile(receipt.room, digest));
  }
  downloadFile(`answer-${receipt.room}.zip`, new Uint8Array(zipSync(files)));
}
