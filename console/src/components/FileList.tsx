// A room's files. Only pictures that can hold no script are drawn; SVG and HTML are shown as text.
import { Download, FileText } from "lucide-preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { Artifact } from "../api/protocol";
import { Rooms } from "../api/roomSource";
import { bytes } from "../format";
import { useAction } from "../hooks/usePolled";
import { Code } from "./Markdown";
import { Problem } from "./Page";

const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MOST_SHOWN = 100_000;

export function save(name: string, content: BlobPart) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const Files = ({ room, files }: { room: string; files: Artifact[] }) =>
  files.length ? (
    <div class="files">
      {files.map((file) => (
        <File key={file.name} room={room} file={file} />
      ))}
    </div>
  ) : null;

function File({ room, file }: { room: string; file: Artifact }) {
  const source = useContext(Rooms);
  const { run, error } = useAction();
  const [text, setText] = useState<string>();
  const read = () => source.file(room, file.digest);
  const isPicture = PICTURES.includes(file.media_type);
  const toggle = async () => setText(text === undefined ? asText(await read()) : undefined);
  return (
    <div class="file">
      <div class="row">
        <FileText />
        <bdi class="grow clip">{file.name}</bdi>
        <span class="dim">{bytes(file.size)}</span>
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
          onClick={() => run(async () => save(file.name, await read()))}
        >
          <Download />
        </button>
      </div>
      <Problem error={error} />
      {isPicture && <Picture room={room} file={file} />}
      {text !== undefined && <Code text={text} language={file.name.split(".").at(-1)} />}
    </div>
  );
}

function Picture({ room, file: { digest, name, media_type } }: { room: string; file: Artifact }) {
  const source = useContext(Rooms);
  const [address, setAddress] = useState<string>();
  useEffect(() => {
    const made = source
      .file(room, digest)
      .then((content) => URL.createObjectURL(new Blob([content], { type: media_type })));
    made.then(setAddress, () => {}); // its download button will say what is wrong
    return () => void made.then(URL.revokeObjectURL, () => {});
  }, [source, room, digest, media_type]);
  return address ? <img src={address} alt={name} /> : null;
}

function asText(content: ArrayBuffer) {
  const text = new TextDecoder().decode(content.slice(0, MOST_SHOWN));
  if (text.includes("\0")) throw new Error("This file is not text. Download it.");
  return content.byteLength > MOST_SHOWN ? `${text}\n… Download the file for the rest.` : text;
}
