// The Tiptap editor of a draft's text, with what pasting and dropping do.
import { Editor } from "@tiptap/core";
import { Selection } from "@tiptap/pm/state";
import { useEffect } from "react";
import { type Project, useProject } from "../../api";
import { cspNonce, toastError } from "../../ui";
import { type DeskStore, edit } from "../draft/store";
import { FROM_DRAFT, readBlocks, writeBlocks } from "./blocks";
import { attach } from "./entries";
import { extensions } from "./schema";

/** A word processor's list has tabs too, but is no table in its HTML. */
function isCells(clipboard: DataTransfer): boolean {
  const [html, text] = [clipboard.getData("text/html"), clipboard.getData("text/plain").trim()];
  const lines = text.split(/[\r\n]+/);
  if (html)
    return (
      /<table/i.test(html) &&
      (lines.length > 1 || text.includes("\t")) &&
      !/<p[\s>]/i.test(html.replace(/<table[\s\S]*<\/table>/i, ""))
    );
  return lines.length > 1 && lines.filter((line) => /\S\t/.test(line)).length > lines.length / 2;
}

function create(project: Project, store: DeskStore): Editor {
  const takeFiles = (given: DataTransfer | null) => {
    const files = store.getState().paperFields ? [] : [...(given?.files ?? [])];
    attach(project, store, editor, files).catch(toastError);
    return files.length > 0;
  };
  const editor: Editor = new Editor({
    extensions,
    injectNonce: cspNonce,
    editable: !store.getState().readOnly,
    editorProps: {
      attributes: { class: "rp-text", role: "textbox", "aria-multiline": "true", "aria-label": "Body" },
      scrollMargin: 80,
      handlePaste(_, { clipboardData: clipboard }) {
        // What Excel copies has a picture of its cells too.
        if (!clipboard || !isCells(clipboard)) return !clipboard?.getData("text/plain") && takeFiles(clipboard);
        store.setState({ asking: { for: "table", text: clipboard.getData("text/plain") } });
        return true;
      },
      // Google Docs wraps all in a `b`, and undoes that with a style, which the content security policy blocks.
      transformPastedHTML: (html) => html.replace(/<b [^>]*docs-internal-guid[^>]*>/, ""),
      handleDrop: (_, event) => takeFiles(event.dataTransfer),
    },
    onUpdate: ({ transaction }) => transaction.getMeta(FROM_DRAFT) || edit(store, () => readBlocks(editor)),
  });
  return editor;
}

/** Makes the editor, and puts it in the store. */
export function useText(store: DeskStore) {
  const project = useProject();
  useEffect(() => {
    const editor = create(project, store);
    writeBlocks(editor, store.getState().draft);
    editor.view.dispatch(editor.state.tr.setSelection(Selection.atEnd(editor.state.doc)));
    store.setState({ editor });
    const stop = store.subscribe(({ draft, readOnly }, before) => {
      if (readOnly !== before.readOnly) editor.setEditable(!readOnly, false);
      if (draft.blocks !== before.draft.blocks) writeBlocks(editor, draft);
    });
    return () => {
      stop();
      editor.destroy();
    };
  }, [project, store]);
}
