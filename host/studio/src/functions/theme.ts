// The code editor's look, from the app's tokens, so that it follows the theme.
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.self], color: "var(--hue-4)" },
  { tag: tags.string, color: "var(--hue-2)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--hue-3)" },
  {
    tag: [
      tags.function(tags.variableName),
      tags.function(tags.propertyName),
      tags.function(tags.definition(tags.variableName)),
      tags.meta,
    ],
    color: "var(--hue-1)",
  },
  { tag: tags.className, color: "var(--hue-5)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

const frame = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "var(--text-md) / 1.7 var(--font-mono)", fontVariantLigatures: "none" },
  ".cm-content": { padding: "12px 0 120px", caretColor: "var(--text)", outline: "none" },
  ".cm-gutters": { border: "none", background: "var(--surface)", color: "var(--muted)" },
  ".cm-lineNumbers .cm-gutterElement": { padding: "0 12px 0 4px" },
  ".cm-activeLine": { background: "none" },
  "&.cm-focused .cm-activeLine": { background: "var(--hover)" },
  "&.cm-focused .cm-matchingBracket, .cm-searchMatch": { background: "var(--accent-soft)" },
  ".cm-tooltip, .cm-panels": { border: "1px solid var(--border)", background: "var(--raised)", color: "var(--text)" },
  ".cm-tooltip": { maxWidth: "560px", borderRadius: "var(--radius)", boxShadow: "var(--shadow-lg)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-soft)", color: "var(--text)" },
  ".cm-button, .cm-textfield": {
    border: "1px solid var(--border-strong)",
    borderRadius: "4px",
    background: "var(--surface)",
  },
});

export const theme = [frame, syntaxHighlighting(colours)];
