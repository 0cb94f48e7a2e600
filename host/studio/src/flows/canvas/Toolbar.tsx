// The buttons that float over the canvas, and their shortcuts.
import { useReactFlow } from "@xyflow/react";
import { Keyboard, Maximize, Network, Plus, Redo2, Search, Undo2, ZoomIn, ZoomOut } from "lucide-react";
import { use } from "react";
import { Badge, Button, IconButton, mod, useShortcuts } from "../../ui";
import { useActions } from "../actions";
import { ShortcutsDialog } from "../dialogs/ShortcutsDialog";
import { useCanArrange, useDraft, useEditor, useReadOnly } from "../state/editor";
import { RunContext } from "../state/run";
import { useSight } from "./viewport";

function OtherRevision() {
  const { run } = use(RunContext);
  const isOther = useDraft(({ base, edits }) => edits.length > 0 || base.revisionRef !== run?.flowRevisionRef);
  return (
    run &&
    isOther && (
      <div className="flow-bar other">
        <Badge tone="warning">The Flow has changed since this Run</Badge>
      </div>
    )
  );
}

export function Toolbar({ isEmpty }: { isEmpty: boolean }) {
  const { draft, board, screen, open } = useEditor();
  const actions = useActions();
  const flow = useReactFlow();
  const { fit } = useSight();
  const editable = !useReadOnly();
  const movable = useCanArrange();
  const canUndo = useDraft((state) => state.past.length > 0) && movable;
  const canRedo = useDraft((state) => state.future.length > 0) && movable;
  const help = () => open(<ShortcutsDialog />);
  // In the panel or a viewer, the key is meant for what has the focus there.
  const remove = () => document.activeElement?.closest(".side-panel, .flow-viewer") || actions.remove();
  useShortcuts({
    a: editable && (() => actions.add()),
    "/": actions.find,
    "?": help,
    d: actions.goToDetails,
    "0": fit,
    "+": () => flow.zoomIn(),
    "-": () => flow.zoomOut(),
    escape: () => screen.setState({ rejection: undefined }),
    f2: editable && actions.rename,
    delete: editable && remove,
    backspace: editable && remove,
    "mod+a": () => board.select(board.store.getState().nodes.map((node) => node.id)),
    "mod+g": editable && actions.group,
    "mod+z": movable && draft.undo,
    "mod+shift+z": movable && draft.redo,
    "mod+y": movable && draft.redo,
  });
  return (
    <>
      <div className="flow-bar edit">
        <Button variant="ghost" icon={Plus} className="flow-add" disabled={!editable} onClick={() => actions.add()}>
          Add
        </Button>
        <hr />
        <IconButton icon={Undo2} label="Undo" shortcut={mod("Z")} disabled={!canUndo} onClick={draft.undo} />
        <IconButton icon={Redo2} label="Redo" shortcut={mod("Shift+Z")} disabled={!canRedo} onClick={draft.redo} />
        <hr />
        <IconButton icon={Network} label="Tidy the layout" disabled={!movable || isEmpty} onClick={actions.tidy} />
        <IconButton icon={Search} label="Find a Node" shortcut="/" onClick={actions.find} />
      </div>
      <div className="flow-bar sight">
        <IconButton icon={ZoomOut} label="Zoom out" shortcut="-" onClick={() => flow.zoomOut()} />
        <IconButton icon={ZoomIn} label="Zoom in" shortcut="+" onClick={() => flow.zoomIn()} />
        <IconButton icon={Maximize} label="Fit to the window" shortcut="0" onClick={fit} />
        <hr />
        <IconButton icon={Keyboard} label="Shortcuts" shortcut="?" onClick={help} />
      </div>
      <OtherRevision />
      {isEmpty && editable && (
        <div className="flow-start stack tight">
          <Button variant="primary" icon={Plus} onClick={() => actions.add()}>
            Place the first Node
          </Button>
          <p className="muted small">
            or press <kbd>A</kbd>
          </p>
        </div>
      )}
    </>
  );
}
