// What stands beside the Flow's name: whether it is saved, and the buttons that save and run it.

import { AppWindow, Copy, Ellipsis, FileCode, ListChecks, PanelRight, Play, Undo2 } from "lucide-react";
import { PublishDialog } from "../apps/PublishDialog";
import { CopyDialog } from "../documents";
import {
  Badge,
  Button,
  count,
  FormDialog,
  IconButton,
  Menu,
  MenuItem,
  MenuSeparator,
  useLeaveWarning,
  useShortcuts,
} from "../ui";
import { useSave } from "./saving";
import { useCanArrange, useDraft, useEditor, useReadOnly, useScreen } from "./state/editor";

export function Status() {
  const { document, sourceFile } = useDraft((state) => state.base);
  const changes = useDraft((state) => state.edits.length);
  const readOnly = useReadOnly();
  return (
    <>
      {document.authoring.mode === "sdkLinked" && (
        <Badge icon={FileCode} title={sourceFile ?? undefined}>
          {sourceFile?.split(/[\\/]/).at(-1) ?? "Python SDK"}
        </Badge>
      )}
      <span role="status" className="row">
        {changes > 0 ? (
          <Badge tone="warning">{count(changes, "unsaved change")}</Badge>
        ) : (
          <Badge>{readOnly ? "Read-only" : "Saved"}</Badge>
        )}
      </span>
    </>
  );
}

export function Actions() {
  const { draft, screen, show, open, close } = useEditor();
  const { document, revisionRef } = useDraft((state) => state.base);
  const isChanged = useDraft((state) => state.edits.length > 0);
  const editable = useCanArrange();
  const isPanelHidden = useScreen((state) => state.isPanelHidden);
  const canSave = editable && isChanged;
  const { save, isSaving } = useSave();
  useShortcuts({ "mod+s": () => editable && !isSaving && save() });
  useLeaveWarning(isChanged);

  const run = () => {
    show("run");
    if (canSave) void save();
  };
  const discard = (
    <FormDialog
      danger
      title="Discard your changes?"
      description="The Flow returns to its saved revision."
      action="Discard"
      onSubmit={draft.discard}
      onClose={close}
    />
  );
  return (
    <>
      <IconButton
        icon={PanelRight}
        label={isPanelHidden ? "Show the panel" : "Hide the panel"}
        onClick={() => screen.setState({ isPanelHidden: !isPanelHidden })}
      />
      <Menu trigger={<IconButton icon={Ellipsis} label="More actions" />}>
        <MenuItem icon={ListChecks} disabled={!canSave} onSelect={() => save(true)}>
          Review the changes…
        </MenuItem>
        <MenuItem
          icon={Copy}
          onSelect={() =>
            open(<CopyDialog kind="flow" documentKey={document.flowKey} revisionRef={revisionRef} onClose={close} />)
          }
        >
          Copy the saved Flow…
        </MenuItem>
        <MenuItem
          icon={AppWindow}
          onSelect={() => open(<PublishDialog flowKey={document.flowKey} revisionRef={revisionRef} onClose={close} />)}
        >
          Publish as an app…
        </MenuItem>
        <MenuSeparator />
        <MenuItem icon={Undo2} danger disabled={!isChanged} onSelect={() => open(discard)}>
          Discard the changes…
        </MenuItem>
      </Menu>
      <Button icon={Play} variant={canSave ? "secondary" : "primary"} onClick={run}>
        Run…
      </Button>
      <Button variant={canSave ? "primary" : "secondary"} disabled={!canSave} busy={isSaving} onClick={() => save()}>
        Save
      </Button>
    </>
  );
}
