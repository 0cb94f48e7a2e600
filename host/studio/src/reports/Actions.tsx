// What can be done with the whole Report: save, run, export, copy and discard.
import { Copy, Ellipsis, FileDown, Play, Undo2 } from "lucide-react";
import { useState } from "react";
import { useProject } from "../api";
import { CopyDialog } from "../documents";
import { Button, FormDialog, IconButton, Menu, MenuItem, toastError, useShortcuts } from "../ui";
import { download } from "../values";
import { connectionsOf, differ } from "./draft/draft";
import { discard } from "./draft/keeping";
import { save } from "./draft/server";
import { useDesk, useDeskStore } from "./draft/store";

interface ActionsProps {
  /** The earlier revision that is on the screen, if one is. */
  revisionRef?: string;
  isRunning: boolean;
  onRun(keys: string[]): Promise<void>;
}

export function Actions({ revisionRef, isRunning, onRun }: ActionsProps) {
  const [project, store] = [useProject(), useDeskStore()];
  const { key, isChanged, hasFlows, readOnly } = useDesk(({ draft, base, readOnly }) => ({
    key: draft.key,
    isChanged: differ(draft, base),
    hasFlows: Object.keys(draft.connections).length > 0,
    readOnly,
  }));
  const [busy, setBusy] = useState<string>();
  const [dialog, setDialog] = useState<"copy" | "discard">();
  const act = (name: string, work: () => Promise<unknown>) => async () => {
    setBusy(name);
    await work().catch(toastError);
    setBusy(undefined);
  };
  const saveNow = act("save", () => save(project, store));
  const run = act("run", () => {
    const all = connectionsOf(store.getState().draft);
    // One that shows nothing yet is run only if there is no other, so that its refusal says what to do.
    const showing = all.filter((it) => it.resultMappings.length > 0);
    return onRun((showing.length > 0 ? showing : all).map((it) => it.connectionKey));
  });
  const exportAs = (format: "pdf" | "html") =>
    act("export", async () => {
      const saved = revisionRef ?? (await save(project, store));
      await download(`${project.url}/reports/${key}/${format}?revisionRef=${saved}`, `${key}.${format}`);
    });
  const close = () => setDialog(undefined);
  useShortcuts({ "mod+s": saveNow });
  return (
    <>
      {!readOnly && (
        <Button busy={busy === "save"} disabled={!isChanged} onClick={saveNow}>
          Save
        </Button>
      )}
      <Button icon={FileDown} busy={busy === "export"} onClick={exportAs("pdf")}>
        Export PDF
      </Button>
      <Button variant="primary" icon={Play} busy={isRunning || busy === "run"} disabled={!hasFlows} onClick={run}>
        Run
      </Button>
      <Menu trigger={<IconButton icon={Ellipsis} label="More actions" />}>
        <MenuItem icon={FileDown} onSelect={exportAs("html")}>
          Export HTML
        </MenuItem>
        <MenuItem icon={Copy} disabled={readOnly} onSelect={() => setDialog("copy")}>
          Copy the saved Report
        </MenuItem>
        <MenuItem icon={Undo2} danger disabled={!isChanged} onSelect={() => setDialog("discard")}>
          Discard changes
        </MenuItem>
      </Menu>
      {dialog === "copy" && <CopyDialog kind="report" documentKey={key} revisionRef={revisionRef} onClose={close} />}
      {dialog === "discard" && (
        <FormDialog
          title="Discard your changes?"
          description="The Report goes back to its latest revision."
          action="Discard"
          danger
          onSubmit={() => discard(store)}
          onClose={close}
        />
      )}
    </>
  );
}
