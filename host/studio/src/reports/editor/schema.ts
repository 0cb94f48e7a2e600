// The blocks, parts of text and marks of a Report's body, as Tiptap extensions.
import { Extension, InputRule, Mark, Node } from "@tiptap/core";
import { ListItem } from "@tiptap/extension-list";
import { Placeholder } from "@tiptap/extensions";
import { Plugin } from "@tiptap/pm/state";
import { type ReactNodeViewProps, ReactNodeViewRenderer } from "@tiptap/react";
import StarterKit from "@tiptap/starter-kit";
import type { ComponentType } from "react";
import { itemKinds } from "../draft/items";
import { newBlockKey } from "../draft/keys";
import { FormulaView } from "../items/Formula";
import { InlineItem, ItemBlock, PageBreak } from "../items/ItemViews";
import { enterSelected, moveBlock } from "./commands";

/** On the clipboard it is a `data-` attribute. */
const attribute = (name: string) => ({
  default: null,
  keepOnSplit: false,
  parseHTML: (element: HTMLElement) => element.getAttribute(`data-px-${name}`),
  renderHTML: (attrs: Record<string, string>) => ({ [`data-px-${name.toLowerCase()}`]: attrs[name] }),
});

function atom(name: string, attrs: readonly string[], view: ComponentType<ReactNodeViewProps>) {
  const inline = name.startsWith("inline");
  const tag = inline ? "span" : "div";
  return Node.create({
    name,
    inline,
    group: inline ? "inline" : "block",
    atom: true,
    draggable: !inline,
    marks: "",
    addAttributes: () => Object.fromEntries(attrs.map((each) => [each, attribute(each)])),
    parseHTML: () => [{ tag: `${tag}[data-px="${name}"]` }],
    renderHTML: ({ HTMLAttributes }) => [tag, { ...HTMLAttributes, "data-px": name }],
    addNodeView: () =>
      ReactNodeViewRenderer(view, {
        // The editor leaves alone what happens in a block's own controls.
        stopEvent: ({ event }) =>
          event.target instanceof Element && Boolean(event.target.closest("input, select, textarea, button, a")),
      }),
  });
}

const shifted = (name: string, tag: string, key: string) =>
  Mark.create({
    name,
    excludes: "subscript superscript",
    parseHTML: () => [{ tag }],
    renderHTML: () => [tag, 0],
    addKeyboardShortcuts() {
      return { [key]: () => this.editor.commands.toggleMark(name) };
    },
  });

const BLOCKS = [
  "heading",
  "paragraph",
  "bulletList",
  "orderedList",
  "equation",
  "pageBreak",
  ...Object.keys(itemKinds),
];

/** Each block of the top level has a key of its own, however it came to be there. */
const Blocks = Extension.create({
  name: "blocks",
  priority: 1000,
  addGlobalAttributes: () => [{ types: BLOCKS, attributes: { key: attribute("key") } }],
  addKeyboardShortcuts() {
    return {
      Enter: () => enterSelected(this.editor),
      "Alt-ArrowUp": () => moveBlock(this.editor, -1),
      "Alt-ArrowDown": () => moveBlock(this.editor, 1),
    };
  },
  addProseMirrorPlugins: () => [
    new Plugin({
      appendTransaction(transactions, _, { doc, tr }) {
        if (!transactions.some((each) => each.docChanged)) return null;
        const seen = new Set<string>();
        doc.forEach(({ attrs, type }, position) => {
          const kind = type.name === "heading" ? "section" : type.name === "paragraph" ? "text" : type.name;
          if (!attrs.key || seen.has(attrs.key)) tr.setNodeAttribute(position, "key", newBlockKey(kind));
          seen.add(attrs.key);
        });
        return tr.docChanged ? tr : null;
      },
    }),
  ],
});

const InlineMath = atom("inlineMath", ["formula"], FormulaView).extend({
  addInputRules() {
    const handler: InputRule["handler"] = ({ state, range, match }) => {
      state.tr.replaceWith(range.from, range.to, this.type.create({ formula: match[1] }));
    };
    // As in Markdown, so "from $5 to $8" stays text.
    return [new InputRule({ find: /(?<![\w$])\$([^$\s](?:[^$]*[^$\s])?)\$$/, handler })];
  },
});

export const extensions = [
  StarterKit.configure({
    blockquote: false,
    codeBlock: false,
    horizontalRule: false,
    link: false,
    strike: false,
    listItem: false,
    heading: { levels: [1, 2, 3, 4] },
    dropcursor: { color: "var(--accent)", width: 2 },
  }),
  ListItem.extend({ content: "paragraph+" }),
  Placeholder.configure({
    placeholder: ({ node }) =>
      node.type.name === "heading" ? "Section title" : "Write, paste from a spreadsheet, or type @ to insert",
  }),
  shifted("subscript", "sub", "Mod-,"),
  shifted("superscript", "sup", "Mod-."),
  Blocks,
  InlineMath,
  atom("equation", ["formula"], FormulaView),
  atom("pageBreak", [], PageBreak),
  atom("inlineValue", itemKinds.value.attrs, InlineItem),
  atom("inlineResult", itemKinds.resultSlot.attrs, InlineItem),
  ...Object.entries(itemKinds).map(([name, { attrs }]) => atom(name, attrs, ItemBlock)),
];
