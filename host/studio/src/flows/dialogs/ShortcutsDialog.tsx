// The keys and gestures of the canvas.
import { Dialog, Facts, mod } from "../../ui";
import { useEditor } from "../state/editor";

const SHORTCUTS = {
  "Add a Node": ["A", "Double-click"],
  "Find a Node": ["/"],
  "Go from card to card": ["Tab"],
  Select: ["Enter"],
  "Select more": ["Shift+Enter", "Shift+drag", mod("A")],
  "Move the selection": ["Arrow keys"],
  "Go to its details, to connect it": ["D"],
  Rename: ["F2"],
  Group: [mod("G")],
  Delete: ["Delete"],
  "Undo, redo": [mod("Z"), mod("Shift+Z")],
  "Zoom, fit": ["+", "-", "0"],
  Save: [mod("S")],
};

export function ShortcutsDialog() {
  const keys = (names: string[]) => (
    <span className="row wrap">
      {names.map((name) => (
        <kbd key={name}>{name}</kbd>
      ))}
    </span>
  );
  return (
    <Dialog title="Shortcuts" onClose={useEditor().close}>
      <Facts facts={Object.fromEntries(Object.entries(SHORTCUTS).map(([what, names]) => [what, keys(names)]))} />
    </Dialog>
  );
}
