// Putting a block into the text, and moving one.
import type { Editor } from "@tiptap/core";
import { NodeSelection, Selection } from "@tiptap/pm/state";
import { parsePointer } from "../draft/items";

/** The top-level block that has the caret. */
function current(editor: Editor) {
  const { doc, selection } = editor.state;
  const index = Math.min(selection.$from.index(0), doc.childCount - 1);
  return { index, node: doc.child(index), start: selection.$from.posAtIndex(index, 0) };
}

export function isOnEmptyLine(editor: Editor) {
  const { node } = current(editor);
  return node.type.name === "paragraph" && node.childCount === 0;
}

/** After the block that has the caret, which goes on to an empty line below. */
export function insertBlock(editor: Editor, type: string, attrs?: object) {
  const { tr, schema } = editor.state;
  const { node, start } = current(editor);
  const block = schema.node(type, attrs);
  const at = isOnEmptyLine(editor) ? start : start + node.nodeSize;
  tr.insert(at, isOnEmptyLine(editor) ? block : [block, schema.node("paragraph")]);
  editor.view.dispatch(tr.setSelection(Selection.near(tr.doc.resolve(at + block.nodeSize))).scrollIntoView());
}

/** A block that shows an item. It has the key that the SDK would give it. */
export function insertItem(editor: Editor, pointer: string) {
  const { kind, key, attrs } = parsePointer(pointer);
  const own = key.replace(".", "_");
  const isTaken = editor.state.doc.children.some((node) => node.attrs.key === own);
  insertBlock(editor, kind, { ...attrs, key: isTaken ? null : own });
}

export function insertInline(editor: Editor, pointer: string) {
  const { kind, attrs } = parsePointer(pointer);
  editor.commands.insertContent({ type: kind === "value" ? "inlineValue" : "inlineResult", attrs });
}

/** Goes into the block or the part of text that is selected. */
export function enterSelected({ state: { selection }, view }: Editor): boolean {
  const element = selection instanceof NodeSelection && view.nodeDOM(selection.from);
  const control =
    element instanceof HTMLElement &&
    element.querySelector<HTMLElement>(".boxed, td .rp-input, .rp-part, .rp-tools button");
  if (!control) return false;
  if (control.matches(".rp-part")) control.click();
  else control.focus();
  return true;
}

/** Past the block above or below. That one is what is taken out and put back, so the caret stays where it is. */
export function moveBlock(editor: Editor, by: 1 | -1): boolean {
  const { tr, doc, selection } = editor.state;
  const { index, node, start } = current(editor);
  const other = doc.maybeChild(index + by);
  if (!other) return false;
  const end = start + node.nodeSize;
  if (by === 1) tr.delete(end, end + other.nodeSize).insert(start, other);
  else tr.insert(end, other).delete(start - other.nodeSize, start);
  if (selection instanceof NodeSelection) {
    tr.setSelection(NodeSelection.create(tr.doc, selection.from + by * other.nodeSize));
  }
  editor.view.dispatch(tr.scrollIntoView());
  return true;
}
