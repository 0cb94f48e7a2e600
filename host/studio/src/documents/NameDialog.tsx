// The dialogs that make a document: a new one from its label, or a copy.
import { useState } from "react";
import { useNavigate } from "react-router";
import { queryClient, useProject } from "../api";
import { Field, FormDialog, Input } from "../ui";
import { KEY_HINT, keyFrom } from "./listing";

/** The key follows the label until it is typed in itself. */
export function NewDialog({
  noun,
  onCreate,
  onClose,
}: {
  noun: string;
  onCreate(key: string, label: string): unknown;
  onClose(): void;
}) {
  const [label, setLabel] = useState("");
  const [typedKey, setKey] = useState<string>();
  const key = typedKey ?? keyFrom(label);
  return (
    <FormDialog title={`New ${noun}`} action={`Create ${noun}`} onSubmit={() => onCreate(key, label)} onClose={onClose}>
      <Field label="Name">
        <Input required value={label} onChange={(event) => setLabel(event.target.value)} />
      </Field>
      <Field label="Key" hint={KEY_HINT}>
        <Input required className="mono" value={key} onChange={(event) => setKey(event.target.value)} />
      </Field>
    </FormDialog>
  );
}

export function KeyDialog({
  title,
  description,
  action,
  suggested,
  onSubmit,
  onClose,
}: {
  title: string;
  description?: string;
  action: string;
  suggested: string;
  onSubmit(key: string): unknown;
  onClose(): void;
}) {
  const [key, setKey] = useState(suggested);
  return (
    <FormDialog
      title={title}
      description={description}
      action={action}
      onSubmit={() => onSubmit(key)}
      onClose={onClose}
    >
      <Field label="Key" hint={KEY_HINT}>
        <Input required className="mono" value={key} onChange={(event) => setKey(event.target.value)} />
      </Field>
    </FormDialog>
  );
}

/** Copies the head, or a revision, and opens the copy. */
export function CopyDialog({
  kind,
  documentKey,
  revisionRef,
  onClose,
}: {
  kind: "flow" | "report";
  documentKey: string;
  revisionRef?: string;
  onClose(): void;
}) {
  const project = useProject();
  const navigate = useNavigate();
  const copy = async (toKey: string) => {
    const body = { toKey, revisionRef };
    if (kind === "flow")
      await project.api.POST("/flows/{flowKey}/copy", { params: { path: { flowKey: documentKey } }, body });
    else await project.api.POST("/reports/{reportKey}/copy", { params: { path: { reportKey: documentKey } }, body });
    void queryClient.invalidateQueries({ queryKey: [project.id, "search"] });
    navigate(project.href(`${kind}s`, toKey));
  };
  return (
    <KeyDialog
      title={`Copy ${documentKey}`}
      description="The copy has a history of its own."
      action="Copy"
      suggested={`${documentKey}_copy`}
      onSubmit={copy}
      onClose={onClose}
    />
  );
}
