// A file among the values: an image or text is shown, and anything can be saved.
import { useMutation } from "@tanstack/react-query";
import { Download, File, FileImage } from "lucide-react";
import { useState } from "react";
import { type Schemas, send, useProject, useProjectQuery } from "../api";
import { Button, Digest, ErrorNotice, toastError } from "../ui";
import { download, uploadedNames } from "./files";
import { byteSize } from "./format";

export type Artifact = Schemas["ArtifactProvenance"];

const IMAGES: Record<string, string> = {
  "image/png": "png",
  "image/jpeg": "jpg",
  "image/gif": "gif",
  "image/webp": "webp",
  "image/svg+xml": "svg",
};
const EXTENSIONS = new Map(
  Object.entries({
    ...IMAGES,
    "application/pdf": "pdf",
    "application/json": "json",
    "text/csv": "csv",
    "text/plain": "txt",
  }),
);
const LARGEST_IMAGE = 16 << 20;
const LARGEST_TEXT = 256 << 10;

/** A `data:` URL has no origin, so an SVG that is opened in a tab of its own still cannot act as this page. */
function dataUrl(bytes: Blob, type: string) {
  return new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(bytes.slice(0, bytes.size, type));
  });
}

export function FilePreview({ url, imageType, name }: { url: string; imageType?: string; name: string }) {
  const [isBroken, setBroken] = useState(false);
  const read = async (_: unknown, signal: AbortSignal) => {
    const bytes = await (await send(url, { signal })).blob();
    return { data: await (imageType ? dataUrl(bytes, imageType) : bytes.text()) };
  };
  const { data, error } = useProjectQuery(["artifact", url, imageType], read, { staleTime: Infinity, gcTime: 30_000 });
  if (error) return <ErrorNotice error={error} />;
  if (data === undefined) return <div className="value-image value-pending" />;
  if (isBroken) return <p className="muted">This file is not the image that it says it is.</p>;
  if (imageType) return <img className="value-image" src={data} alt={name} onError={() => setBroken(true)} />;
  return (
    <pre className="value-text" tabIndex={0}>
      {data}
    </pre>
  );
}

export function ArtifactView({ digest, known, name }: { digest: string; known?: Artifact; name: string }) {
  const url = `${useProject().url}/artifacts/${encodeURIComponent(digest)}`;
  const type = known?.mediaType?.split(";")[0]?.trim().toLowerCase() ?? "";
  const size = known?.size ?? Infinity;
  const isImage = Object.hasOwn(IMAGES, type) && size <= LARGEST_IMAGE;
  const isText = (type.startsWith("text/") || type === "application/json") && size <= LARGEST_TEXT;
  const extension = known?.extension ?? EXTENSIONS.get(type);
  const fileName = uploadedNames.get(digest) ?? [name || "artifact", extension].filter(Boolean).join(".");
  const save = useMutation({ mutationFn: () => download(url, fileName), onError: toastError });
  return (
    <div className="stack tight">
      {(isImage || isText) && (
        <FilePreview key={url} url={url} imageType={isImage ? type : undefined} name={fileName} />
      )}
      <div className="value-file">
        {isImage ? <FileImage /> : <File />}
        <span className="truncate">{fileName}</span>
        <span className="muted small">{known ? byteSize(known.size) : <Digest value={digest} />}</span>
        <Button
          small
          variant="ghost"
          icon={Download}
          busy={save.isPending}
          aria-label={`Download ${fileName}`}
          onClick={() => save.mutate()}
        >
          Download
        </Button>
      </div>
    </div>
  );
}
