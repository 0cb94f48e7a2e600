// The page on which a Report or an Engineering Paper is written.
import "../text.css";
import "./editor.css";
import { EditorContent } from "@tiptap/react";
import clsx from "clsx";
import type { KeyboardEvent } from "react";
import { setAbout, useDesk, useDeskStore } from "../draft/store";
import { NewItem } from "./NewItem";
import { Suggestions } from "./Suggestions";

export function Writing({ hidden }: { hidden?: boolean }) {
  const store = useDeskStore();
  const { editor, asking, readOnly, title, description, isUnchecked } = useDesk(
    ({ editor, asking, readOnly, draft, viewError }) => ({
      isUnchecked: Boolean(viewError),
      editor,
      asking,
      readOnly,
      title: draft.about.title,
      description: draft.about.description,
    }),
  );
  const toBody = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    event.preventDefault();
    editor?.view.focus();
  };
  return (
    <div className={clsx("rp-paper rp-writing", { unchecked: isUnchecked })} hidden={hidden}>
      <textarea
        className="rp-title"
        aria-label="Title"
        placeholder="Title"
        rows={1}
        readOnly={readOnly}
        value={title}
        onKeyDown={toBody}
        onChange={(event) => setAbout(store, { title: event.target.value })}
      />
      <textarea
        className="rp-description"
        aria-label="Description"
        placeholder={readOnly ? undefined : "Add a description"}
        rows={1}
        readOnly={readOnly}
        value={description ?? ""}
        onChange={(event) => setAbout(store, { description: event.target.value || undefined })}
      />
      {editor && !editor.isDestroyed && (
        <>
          <EditorContent editor={editor} />
          <Suggestions editor={editor} />
          {asking && <NewItem editor={editor} asking={asking} />}
        </>
      )}
    </div>
  );
}
