// The Report editor, for the document in an Engineering Paper Node's settings.
import "./workbench.css";
import { Dialog as Radix } from "radix-ui";
import { useState } from "react";
import { useParams } from "react-router";
import { Refusal, type Schemas, useIdentity, useProject } from "../api";
import { Button, ErrorNotice, FormDialog, Modal, Notice } from "../ui";
import { blankDraft, differ, draftOf, type ReportDocument } from "./draft/draft";
import type { Declared } from "./draft/items";
import { discard, useKeptDesk } from "./draft/keeping";
import { inWords } from "./draft/keys";
import { useLiveView, viewOf } from "./draft/server";
import { DeskContext, useDesk, useDeskStore } from "./draft/store";
import { Toolbar } from "./editor/Toolbar";
import { useText } from "./editor/useText";
import { Writing } from "./editor/Writing";
import { Conflicts } from "./panels/Conflicts";
import { LeftDrafts } from "./panels/LeftDrafts";
import { Problems } from "./panels/Problems";
import { Settings } from "./panels/Settings";

interface PaperDialogProps {
  nodeKey: string;
  document?: unknown;
  /** The type of what is bound to `values`. */
  values?: { type: Declared["type"]; typeDefinitions?: Schemas["TypeDefinitions"] | null };
  readOnly?: boolean;
  onApply(document: ReportDocument): unknown;
  onClose(): void;
}

/** Each field, declared as its slot must be. A Paper shows no files. */
function fieldsOf(values: PaperDialogProps["values"]): Record<string, Declared> {
  const all = values?.typeDefinitions?.records ?? [];
  const recordOf = (type?: Declared["type"]): Schemas["RecordDefinition"] | undefined =>
    type?.kind === "list"
      ? recordOf(type.item)
      : all.find((it) => type && "recordKey" in type && it.recordKey === type.recordKey);
  const reached = (type: Declared["type"]): Schemas["RecordDefinition"][] => {
    const record = recordOf(type);
    return record ? [record, ...record.fields.flatMap((field) => reached(field.type))] : [];
  };
  const fields = (recordOf(values?.type)?.fields ?? []).filter((field) => field.type.kind !== "artifact");
  return Object.fromEntries(
    fields.map(({ fieldKey, symbol, type, unit, nullable, required }) => [
      fieldKey,
      {
        symbol,
        type,
        unit,
        nullable: nullable || !required,
        typeDefinitions: { records: [...new Set(reached(type))] },
      },
    ]),
  );
}

function Paper({ nodeKey, values, onApply, onClose }: PaperDialogProps) {
  const [project, store] = [useProject(), useDeskStore()];
  useLiveView(store);
  useText(store);
  const { editor, readOnly, viewError } = useDesk(({ editor, readOnly, viewError }) => ({
    editor,
    readOnly,
    viewError,
  }));
  const [applying, setApplying] = useState<{ isBusy?: boolean; error?: unknown }>({});
  const [isLeaving, setLeaving] = useState(false);
  const finish = () => {
    discard(store);
    onClose();
  };
  const apply = async () => {
    setApplying({ isBusy: true });
    try {
      if (store.getState().conflicts.length > 0) throw new Error("Settle what was also changed elsewhere first.");
      const { document, diagnostics } = await viewOf(project, store.getState());
      if (!document) throw new Refusal(422, diagnostics.slice(0, 1));
      await onApply(document);
      finish();
    } catch (error) {
      setApplying({ error });
    }
  };
  const isChanged = useDesk(({ draft, base }) => differ(draft, base));
  const leave = () => (isChanged ? setLeaving(true) : onClose());
  return (
    <Modal className="rp-dialog" onClose={leave}>
      <div className="page-head">
        <Radix.Title className="grow truncate">
          Engineering Paper <code className="muted">{nodeKey}</code>
        </Radix.Title>
        <Button onClick={leave}>{readOnly ? "Close" : "Cancel"}</Button>
        {!readOnly && (
          <Button variant="primary" busy={applying.isBusy} onClick={apply}>
            Apply
          </Button>
        )}
      </div>
      <div className="page-body flush">
        <div className="rp-main">
          <div className="rp-bar">
            {editor && !readOnly && <Toolbar editor={editor} />}
            <span className="grow" />
            <Problems />
          </div>
          <div className="rp-notices stack tight">
            <ErrorNotice error={applying.error ?? viewError} />
            <Conflicts />
            <LeftDrafts />
          </div>
          <div className="rp-desk">
            <Writing />
          </div>
        </div>
        <div className="rp-side rp-side-plain stack loose" tabIndex={readOnly ? 0 : undefined}>
          <Notice tone={values ? "neutral" : "warning"}>
            {values ? "Insert, or @, places a field of " : "To show results, connect a record to the input "}
            <code>values</code>.
          </Notice>
          <Settings />
        </div>
      </div>
      {isLeaving && (
        <FormDialog
          title="Discard your changes?"
          action="Discard"
          danger
          onSubmit={finish}
          onClose={() => setLeaving(false)}
        />
      )}
    </Modal>
  );
}

function KeptPaper({ account, ...props }: PaperDialogProps & { account?: string }) {
  const [project, { key: flowKey }] = [useProject(), useParams()];
  const { nodeKey, document, values, readOnly = false } = props;
  const store = useKeptDesk(() => {
    const base = document ? draftOf(document as ReportDocument) : blankDraft(nodeKey, inWords(nodeKey));
    const keptAs = account && !readOnly ? `${account}/${project.id}/flows/${flowKey}/${nodeKey}` : undefined;
    return { base, readOnly, keptAs, paperFields: fieldsOf(values) };
  });
  return (
    <DeskContext value={store}>
      <Paper {...props} />
    </DeskContext>
  );
}

export default function PaperDialog(props: PaperDialogProps) {
  const me = useIdentity();
  return !me.isPending && <KeptPaper {...props} account={me.data?.name} />;
}
