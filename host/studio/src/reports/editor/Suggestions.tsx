// The list that `@` opens at the caret. Typing narrows it, and a space leaves the `@` as text.
import type { Editor } from "@tiptap/core";
import { useEditorState } from "@tiptap/react";
import { Popover } from "radix-ui";
import { Fragment, useEffect, useEffectEvent, useId, useState } from "react";
import { useProject } from "../../api";
import { matches } from "../../ui";
import { useDesk, useDeskStore } from "../draft/store";
import { type Entry, entriesOf } from "./entries";

function typedAt(editor: Editor) {
  const { $from, empty } = editor.state.selection;
  if (!empty || !editor.isFocused || !$from.parent.isTextblock) return null;
  const query = /(?:^|[\s(])@([\p{L}\d_]*)$/u.exec($from.parent.textBetween(0, $from.parentOffset, "", "\n"))?.[1];
  return query === undefined ? null : { query, from: $from.pos - query.length - 1, to: $from.pos };
}

type Typed = NonNullable<ReturnType<typeof typedAt>>;

function List({ editor, typed, onDismiss }: { editor: Editor; typed: Typed; onDismiss(): void }) {
  const [project, store, id] = [useProject(), useDeskStore(), useId()];
  const [chosen, setChosen] = useState({ query: "", index: 0 });
  // The results of a Flow that was only just connected come with the next view.
  useDesk((desk) => desk.view);
  const entries = entriesOf(project, store, editor, true).filter((it) => matches(typed.query, it.label, it.hint));
  const index = chosen.query === typed.query ? chosen.index : 0;
  const take = (entry?: Entry) => {
    editor.commands.deleteRange(typed);
    entry?.insert();
  };
  const pressed = useEffectEvent((event: KeyboardEvent) => {
    const by = { ArrowDown: 1, ArrowUp: entries.length - 1 }[event.key];
    if (entries.length === 0 || event.isComposing || !(by !== undefined || ["Enter", "Tab"].includes(event.key)))
      return;
    event.preventDefault();
    event.stopPropagation();
    if (by === undefined) take(entries[index]);
    else setChosen({ query: typed.query, index: (index + by) % entries.length });
  });
  useEffect(() => {
    addEventListener("keydown", pressed, true);
    return () => removeEventListener("keydown", pressed, true);
  }, []);
  const isEmpty = entries.length === 0;
  useEffect(() => {
    if (isEmpty) return;
    const text = editor.view.dom;
    text.setAttribute("aria-controls", id);
    text.setAttribute("aria-activedescendant", `${id}-${index}`);
    document.getElementById(`${id}-${index}`)?.scrollIntoView({ block: "nearest" });
    return () => {
      text.removeAttribute("aria-controls");
      text.removeAttribute("aria-activedescendant");
    };
  }, [editor, id, index, isEmpty]);
  if (isEmpty) return null;
  const { left, top, bottom } = editor.view.coordsAtPos(typed.from);
  const caret = { getBoundingClientRect: () => new DOMRect(left, top, 0, bottom - top) };
  const keepFocus = (event: { preventDefault(): void }) => event.preventDefault();
  return (
    <Popover.Root open onOpenChange={onDismiss}>
      <Popover.Anchor virtualRef={{ current: caret }} />
      <Popover.Portal>
        <Popover.Content
          id={id}
          role="listbox"
          aria-label="Insert"
          tabIndex={0}
          className="menu rp-suggestions"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          onOpenAutoFocus={keepFocus}
          onCloseAutoFocus={keepFocus}
          onMouseDown={keepFocus}
        >
          {entries.map((entry, at) => (
            <Fragment key={at}>
              {entry.group !== entries[at - 1]?.group && (
                <div className="menu-label truncate" aria-hidden>
                  {entry.group}
                </div>
              )}
              {/* biome-ignore lint/a11y: the text keeps the focus, and its keys work the list */}
              <div
                id={`${id}-${at}`}
                role="option"
                className="menu-item"
                aria-selected={at === index}
                data-selected={at === index}
                onClick={() => take(entry)}
              >
                <entry.icon />
                <span className="grow truncate">{entry.label}</span>
                <span className="muted small truncate">{entry.hint}</span>
              </div>
            </Fragment>
          ))}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

export function Suggestions({ editor }: { editor: Editor }) {
  const typed = useEditorState({ editor, selector: () => typedAt(editor) });
  const [dismissedAt, setDismissedAt] = useState<number>();
  if (!typed && dismissedAt !== undefined) setDismissedAt(undefined);
  if (!typed || typed.from === dismissedAt) return null;
  return <List editor={editor} typed={typed} onDismiss={() => setDismissedAt(typed.from)} />;
}
