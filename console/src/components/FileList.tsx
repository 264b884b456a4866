// Lists a room's files, to view or download.
//
// Only image formats that cannot hold a script are drawn. SVG and HTML are shown as text.
import { Download, FileText } from "lucide-preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { PATCH_NAME } from "../api/names";
import type { Artifact } from "../api/protocol";
import { RoomSourceContext } from "../api/roomSource";
import { formatBytes } from "../format";
import { useAction } from "../hooks/useAction";
import { Code } from "./Markdown";
import { ErrorMessage } from "./Page";
import { Patch } from "./Patch";

const SAFE_IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const BY_BYTE_ORDER_MARK: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };
const MAX_PREVIEW_BYTES = 100_000;

export function downloadFile(name: string, content: BlobPart) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const FileList = ({ room, files }: { room: string; files: Artifact[] }) =>
  files.length ? (
    <div class="files">
      {files.map((file) => (
        <FileRow key={file.name} room={room} file={file} />
      ))}
    </div>
  ) : null;

function FileRow({ room, file }: { room: string; file: Artifact }) {
  const source = useContext(RoomSourceContext);
  const { run, error } = useAction();
  const [text, setText] = useState<string>();
  const read = () => source.readFile(room, file.digest);
  const isPicture = SAFE_IMAGE_TYPES.includes(file.media_type);
  const isPatch = file.name === PATCH_NAME;
  const toggle = async () => setText(text === undefined ? decodePreview(await read()) : undefined);
  return (
    <div class="file">
      <div class="row">
        <FileText />
        <bdi class="grow clip">{file.name}</bdi>
        <span class="dim">{formatBytes(file.size)}</span>
        {!isPicture && (
          <button
            type="button"
            class="quiet"
            aria-expanded={text !== undefined}
            onClick={() => run(toggle)}
          >
            {text === undefined ? "View" : "Hide"}
          </button>
        )}
        <button
          type="button"
          class="icon"
          aria-label={`Download ${file.name}`}
          onClick={() => run(async () => downloadFile(file.name, await read()))}
        >
          <Download />
        </button>
      </div>
      <ErrorMessage error={error} />
      {isPicture && <Picture room={room} file={file} />}
      {isPatch && text === undefined && <Patch room={room} file={file} />}
      {text !== undefined && <Code text={text} language={file.name.split(".").at(-1)} />}
    </div>
  );
}

function Picture({ room, file: { digest, name, media_type } }: { room: string; file: Artifact }) {
  const source = useContext(RoomSourceContext);
  const [address, setAddress] = useState<string>();
  useEffect(() => {
    const objectUrl = source
      .readFile(room, digest)
      .then((content) => URL.createObjectURL(new Blob([content], { type: media_type })));
    objectUrl.then(setAddress, () => {}); // the download button reports the error
    return () => void objectUrl.then(URL.revokeObjectURL, () => {});
  }, [source, room, digest, media_type]);
  return address ? <img src={address} alt={name} /> : null;
}

function decodePreview(content: ArrayBuffer) {
  const encoding = BY_BYTE_ORDER_MARK[new Uint8Array(content.slice(0, 2)).join()];
  const text = new TextDecoder(encoding).decode(content.slice(0, MAX_PREVIEW_BYTES));
  if (text.includes("\0")) throw new Error("This file is not text. Download it.");
  if (content.byteLength <= MAX_PREVIEW_BYTES) return text;
  return `${text}\n… Download the file for the rest.`;
}
