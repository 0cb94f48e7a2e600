// The editor's toolbar: the kind of block, marks, lists, and what can be inserted.
import type { Editor } from "@tiptap/core";
import { useEditorState } from "@tiptap/react";
import {
  Bold,
  ChevronDown,
  Code,
  Italic,
  List,
  ListOrdered,
  Plus,
  Redo2,
  Subscript,
  Superscript,
  Underline,
  Undo2,
} from "lucide-react";
import { DropdownMenu, Toolbar as Radix } from "radix-ui";
import { Fragment, type ReactNode, useRef } from "react";
import { useProject } from "../../api";
import { Button, IconButton, MenuItem, MenuLabel, mod } from "../../ui";
import { useDesk, useDeskStore } from "../draft/store";
import { entriesOf } from "./entries";

const STYLES = ["Text", "Section", "Subsection", "Heading 3", "Heading 4"];
const MARKS = [
  { name: "bold", label: "Bold", icon: Bold, keys: "B" },
  { name: "italic", label: "Italic", icon: Italic, keys: "I" },
  { name: "underline", label: "Underline", icon: Underline, keys: "U" },
  { name: "code", label: "Code", icon: Code, keys: "E" },
  { name: "subscript", label: "Subscript", icon: Subscript, keys: "," },
  { name: "superscript", label: "Superscript", icon: Superscript, keys: "." },
];
const LISTS = [
  { name: "bulletList", label: "Bulleted list", icon: List, keys: "Shift+8" },
  { name: "orderedList", label: "Numbered list", icon: ListOrdered, keys: "Shift+7" },
];

type Later = (act: () => void) => () => void;

/** What is chosen is done once the menu has closed, which would otherwise take the focus back. */
function TextMenu({
  editor,
  trigger,
  children,
}: {
  editor: Editor;
  trigger: ReactNode;
  children(later: Later): ReactNode;
}) {
  const chosen = useRef<() => void>(undefined);
  const closed = (event: Event) => {
    if (!chosen.current) return;
    event.preventDefault();
    editor.view.focus();
    chosen.current();
    chosen.current = undefined;
  };
  const later: Later = (act) => () => {
    chosen.current = act;
  };
  return (
    <DropdownMenu.Root modal={false}>
      <Radix.Button asChild>
        <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      </Radix.Button>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="menu"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          onCloseAutoFocus={closed}
        >
          {children(later)}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

function Entries({ editor, later }: { editor: Editor; later: Later }) {
  useDesk((desk) => desk.view);
  const entries = entriesOf(useProject(), useDeskStore(), editor, false);
  return entries.map((entry, index) => (
    <Fragment key={index}>
      {index > 0 && entry.group !== entries[index - 1]?.group && <MenuLabel>{entry.group}</MenuLabel>}
      <MenuItem icon={entry.icon} onSelect={later(entry.insert)}>
        {entry.label}
      </MenuItem>
    </Fragment>
  ));
}

export function Toolbar({ editor }: { editor: Editor }) {
  const { level, active, canUndo, canRedo } = useEditorState({
    editor,
    selector: () => ({
      level: Number(editor.getAttributes("heading").level ?? 0),
      active: [...MARKS, ...LISTS].map(({ name }) => name).filter((name) => editor.isActive(name)),
      canUndo: editor.can().undo(),
      canRedo: editor.can().redo(),
    }),
  });
  const chain = () => editor.chain().focus();
  const setLevel = (next: number) =>
    next ? editor.commands.setNode("heading", { level: next }) : editor.commands.setParagraph();
  const toggles = (tools: typeof MARKS, toggle: (name: string) => void) =>
    tools.map(({ name, keys, ...tool }) => (
      <Radix.Button key={name} asChild>
        <IconButton {...tool} shortcut={mod(keys)} aria-pressed={active.includes(name)} onClick={() => toggle(name)} />
      </Radix.Button>
    ));
  const gap = <Radix.Separator className="rp-gap" />;
  return (
    <Radix.Root className="rp-toolbar" aria-label="Text">
      <TextMenu
        editor={editor}
        trigger={
          <Button variant="ghost" icon={Plus}>
            Insert
          </Button>
        }
      >
        {(later) => <Entries editor={editor} later={later} />}
      </TextMenu>
      {gap}
      <TextMenu
        editor={editor}
        trigger={
          <Button variant="ghost" className="rp-style" aria-label={`Style: ${STYLES[level]}`}>
            {STYLES[level]}
            <ChevronDown />
          </Button>
        }
      >
        {(later) =>
          STYLES.map((style, each) => (
            <MenuItem
              key={style}
              checked={each === level}
              shortcut={"#".repeat(each)}
              onSelect={later(() => setLevel(each))}
            >
              {style}
            </MenuItem>
          ))
        }
      </TextMenu>
      {gap}
      {toggles(MARKS, (name) => chain().toggleMark(name).run())}
      {gap}
      {toggles(LISTS, (name) => chain().toggleList(name, "listItem").run())}
      {gap}
      <Radix.Button asChild disabled={!canUndo}>
        <IconButton icon={Undo2} label="Undo" shortcut={mod("Z")} onClick={() => chain().undo().run()} />
      </Radix.Button>
      <Radix.Button asChild disabled={!canRedo}>
        <IconButton icon={Redo2} label="Redo" shortcut={mod("Shift+Z")} onClick={() => chain().redo().run()} />
      </Radix.Button>
    </Radix.Root>
  );
}
