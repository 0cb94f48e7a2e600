// Choosing a file or dropping one, and an artifact's control, which uploads it.
import clsx from "clsx";
import { File as FileIcon, LoaderCircle, Upload, X } from "lucide-react";
import { type ComponentProps, useEffect, useRef, useState } from "react";
import { useProjectMutation } from "../../api";
import { ErrorNotice, IconButton } from "../../ui";
import { brief } from "../brief";
import { upload, uploadedNames } from "../files";
import { type ControlProps, useNative } from "./shared";

interface FileDropProps extends ComponentProps<"input"> {
  chosen?: string;
  busy?: boolean;
  onFile(file: File): void;
}

/** The browser's own input lies unseen over all of it, and so takes clicks, keys and drops. */
export function FileDrop({ chosen, busy, onFile, placeholder, ...rest }: FileDropProps) {
  const [isOver, setOver] = useState(false);
  return (
    <div className={clsx("value-drop", { chosen, over: isOver })}>
      {busy ? <LoaderCircle className="spin" /> : chosen ? <FileIcon /> : <Upload />}
      <span className="truncate">
        {busy ? "Uploading…" : (chosen ?? placeholder ?? "Choose a file, or drop one here")}
      </span>
      <input
        {...rest}
        type="file"
        title={chosen ?? ""}
        onDragEnter={() => setOver(true)}
        onDragLeave={() => setOver(false)}
        onDrop={() => setOver(false)}
        onChange={(event) => {
          const file = event.target.files?.[0];
          if (file) onFile(file);
          // The same file may be chosen again once it has been edited.
          event.target.value = "";
        }}
      />
    </div>
  );
}

export function FileInput(props: ControlProps) {
  const { slot, value, label, onEdit } = props;
  const native = useNative(props);
  // Other fields may change during an upload, and an old `onEdit` would put their old values back.
  const latest = useRef(onEdit);
  useEffect(() => {
    latest.current = onEdit;
  });
  const { mutate, isPending, error } = useProjectMutation(upload);
  const chosen = typeof value === "string" && value ? (uploadedNames.get(value) ?? brief(value, slot)) : undefined;
  return (
    <div className="stack tight">
      <div className="value-beside">
        <FileDrop
          {...native}
          chosen={chosen}
          placeholder={value === null ? "None" : undefined}
          busy={isPending}
          onFile={(file) => mutate(file, { onSuccess: (digest) => latest.current(digest, true) })}
        />
        {chosen && (
          <IconButton
            icon={X}
            label={`Remove ${label}`}
            disabled={native.disabled}
            onClick={() => onEdit(undefined, true)}
          />
        )}
      </div>
      <ErrorNotice error={error} />
    </div>
  );
}
