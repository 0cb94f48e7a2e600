// Keeps the editor's text and the draft's blocks alike, in both directions.
import type { Editor } from "@tiptap/core";
import type { Node } from "@tiptap/pm/model";
import { type Block, type Draft, isBlank } from "../draft/draft";
import { equal } from "../draft/equal";

/** Without what only the editor has: a block's key, and the numbering of a list. */
function jsonOf(node: Node): object {
  if (node.isText) {
    const marks = node.marks.map((mark) => ({ type: mark.type.name }));
    return { type: "text", text: node.text, marks: marks.length > 0 ? marks : undefined };
  }
  const { key: _, ...attrs } = node.attrs;
  const hasAttrs = Object.keys(attrs).length > 0 && node.type.name !== "orderedList";
  return {
    type: node.type.name,
    attrs: hasAttrs ? attrs : undefined,
    content: node.childCount > 0 ? node.children.map(jsonOf) : undefined,
  };
}

/** The block of each node that has been met. One that nobody edits stays just as it was saved. */
const known = new WeakMap<Node, Block>();

function blockOf(node: Node): Block {
  const block = known.get(node) ?? (jsonOf(node) as Block);
  known.set(node, block);
  return block;
}

interface Part {
  type: string;
  text?: string;
  content?: Part[];
}

/** ProseMirror has no empty text. */
const withoutEmpty = (part: Part): Part => ({
  ...part,
  content: part.content?.filter((inner) => inner.text !== "").map(withoutEmpty),
});

function nodeOf(editor: Editor, key: string, block: Block): Node {
  const attrs = { ...("attrs" in block ? block.attrs : {}), key };
  const node = editor.schema.nodeFromJSON({ ...withoutEmpty(block), attrs });
  known.set(node, block);
  return node;
}

export function readBlocks(editor: Editor): Pick<Draft, "order" | "blocks"> {
  const nodes = editor.state.doc.children.filter((node) => !isBlank(blockOf(node)));
  return {
    order: nodes.map((node) => node.attrs.key),
    blocks: Object.fromEntries(nodes.map((node) => [node.attrs.key, blockOf(node)])),
  };
}

export const FROM_DRAFT = "fromDraft";

/** It touches only the blocks that differ, so the caret and Undo survive a change from elsewhere. */
export function writeBlocks(editor: Editor, { order, blocks }: Pick<Draft, "order" | "blocks">) {
  const { tr, doc } = editor.state;
  const waiting = order.flatMap((key) => (blocks[key] ? [{ key, block: blocks[key] }] : []));
  let position = 0;
  const insert = (count: number) => {
    const nodes = waiting.splice(0, count).map(({ key, block }) => nodeOf(editor, key, block));
    if (nodes.length > 0) tr.insert(position, nodes);
    for (const node of nodes) position += node.nodeSize;
  };
  const last = doc.children.findLast((node) => !isBlank(blockOf(node)));
  if (!last) insert(waiting.length);
  for (const node of doc.children) {
    const found = waiting.findIndex(({ key }) => key === node.attrs.key);
    if (isBlank(blockOf(node))) {
      position += node.nodeSize;
    } else if (equal(waiting[found]?.block, blockOf(node))) {
      insert(found);
      waiting.shift();
      position += node.nodeSize;
    } else {
      insert(node === last ? waiting.length : found + 1);
      tr.delete(position, position + node.nodeSize);
    }
    if (node === last) insert(waiting.length);
  }
  if (tr.docChanged) editor.view.dispatch(tr.setMeta("addToHistory", false).setMeta(FROM_DRAFT, true));
}
