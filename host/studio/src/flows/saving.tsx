// Saving the draft, and restoring a revision. Each is a plan, a review where it reaches further, and an apply.
import { useState } from "react";
import { body, useProject } from "../api";
import { ReviewDialog } from "../documents";
import { Button, Dialog, ErrorNotice, toast, toastError } from "../ui";
import { useRevisionLink } from "./links";
import { withLiterals } from "./model/literals";
import { useEditor } from "./state/editor";
import * as server from "./state/server";

function Refused({ error }: { error: unknown }) {
  const { close } = useEditor();
  return (
    <Dialog
      title="This cannot be saved yet"
      description="Your changes are kept in this tab."
      onClose={close}
      footer={<Button onClick={close}>Keep editing</Button>}
    >
      <ErrorNotice error={error} />
    </Dialog>
  );
}

export function useSave() {
  const { draft, board, open, close } = useEditor();
  const [isSaving, setSaving] = useState(false);

  async function apply(planned: server.Planned) {
    try {
      await draft.apply(planned);
      toast("Saved");
    } catch (error) {
      // The banner over the canvas offers the ways on from there.
      if (!draft.store.getState().isStale) throw error;
    }
  }

  async function save(mustReview = false) {
    // A field makes its edit when it loses the focus.
    const focused = document.activeElement;
    if (focused instanceof HTMLElement && focused.matches("input, textarea")) {
      focused.blur();
      focused.focus();
    }
    setSaving(true);
    try {
      const planned = await draft.plan(board.pins);
      if (!planned) return;
      const { sourceEdits = [], affected = [], diagnostics = [] } = planned.plan;
      const { base, view, wasRebased } = draft.store.getState();
      if (mustReview || wasRebased || sourceEdits.length + affected.length + diagnostics.length > 0) {
        open(
          <ReviewDialog
            title="Review the changes"
            action="Save"
            plan={withLiterals(planned.plan, [base, view])}
            onApply={() => apply(planned)}
            onClose={close}
          />,
        );
      } else await apply(planned);
    } catch (error) {
      if (!draft.store.getState().isStale) open(<Refused error={error} />);
    } finally {
      setSaving(false);
    }
  }
  return { save, isSaving };
}

export function useRestore() {
  const { draft, open, close } = useEditor();
  const project = useProject();
  const show = useRevisionLink();

  async function restore(revisionRef: string) {
    const { base, edits } = draft.store.getState();
    if (edits.length > 0) return toast("Save or discard your changes before you restore a revision.", "neutral");
    const read = (query = {}) => body(server.readView(project, base.document.flowKey, query));
    const [head, earlier] = await Promise.all([read(), read({ revisionRef })]);
    const planned = await server.plan(
      server.changeOf(project, head, [{ kind: "ReplaceFlow", document: earlier.document }]),
    );
    const apply = async () => {
      await draft.apply(planned);
      toast("Restored as a new revision");
      show();
    };
    open(
      <ReviewDialog
        title="Restore this revision"
        action="Restore"
        plan={withLiterals(planned.plan, [head, earlier])}
        onApply={apply}
        onClose={close}
      />,
    );
  }
  return (revisionRef: string) => restore(revisionRef).catch(toastError);
}
