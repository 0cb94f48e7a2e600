// All that can be inserted at the caret, for the Insert menu and for `@`.
import type { Editor } from "@tiptap/core";
import {
  AtSign,
  Hash,
  type LucideIcon,
  Paperclip,
  Radical,
  SeparatorHorizontal,
  Sigma,
  SquareDashed,
  Table,
} from "lucide-react";
import type { Project } from "../../api";
import { toastError } from "../../ui";
import { unitText, upload } from "../../values";
import { connectionsOf, shownIn } from "../draft/draft";
import { nameOf, parsePointer } from "../draft/items";
import { kindOfPlace, placeOf, showNew } from "../draft/mappings";
import { type Asking, type DeskStore, setItem } from "../draft/store";
import { insertBlock, insertInline, insertItem, isOnEmptyLine } from "./commands";
import { define } from "./NewItem";

export interface Entry {
  group: string;
  label: string;
  /** Shown beside it, and searched too. */
  hint?: string;
  icon: LucideIcon;
  insert(): void;
}

export async function attach(project: Project, store: DeskStore, editor: Editor, files: File[]) {
  for (const file of files) {
    const stored = {
      src: await upload(project, file),
      mediaType: file.type || "application/octet-stream",
      size: file.size,
    };
    const name = file.name.replace(/\.\w+$/, "");
    // A figure's label is its caption. Any other file is known by its whole name.
    const label = file.type.startsWith("image/") ? name : file.name;
    insertItem(
      editor,
      define(store, "attachment", name, () => ({ label, ...stored })),
    );
  }
}

function chooseFiles(then: (files: File[]) => Promise<void>) {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => then([...(input.files ?? [])]).catch(toastError);
  input.click();
}

/** With `withinText`, what can stand in a line of text is put there, unless the line is empty. */
export function entriesOf(project: Project, store: DeskStore, editor: Editor, withinText: boolean): Entry[] {
  const { draft, view, paperFields } = store.getState();
  const shown = shownIn(draft);
  const isInline = () => withinText && !isOnEmptyLine(editor);
  const ask = (asking: Asking) => store.setState({ asking });
  const place = (pointer: string) =>
    (isInline() && parsePointer(pointer).kind === "resultSlot" ? insertInline : insertItem)(editor, pointer);
  const added = (label: string, icon: LucideIcon, insert: () => void) => ({ group: "Insert", label, icon, insert });
  const result = (group: string, key: string, unit: string | null | undefined, make: () => string) => ({
    group,
    label: key,
    hint: unitText(unit),
    icon: SquareDashed,
    insert: () => place(make()),
  });

  const entries: Entry[] = [
    added("Value", Hash, () => ask({ for: "value", isInline: isInline() })),
    added("Table", Table, () => ask({ for: "table" })),
    added("Equation", Sigma, () => insertBlock(editor, "equation", { formula: "" })),
    added("Formula in the line", Radical, () =>
      editor.commands.insertContent({ type: "inlineMath", attrs: { formula: "" } }),
    ),
    ...(paperFields
      ? []
      : [
          added("Result position", SquareDashed, () => ask({ for: "resultSlot", isInline: isInline() })),
          added("Attachment", Paperclip, () => chooseFiles((files) => attach(project, store, editor, files))),
        ]),
    added("Page break", SeparatorHorizontal, () => insertBlock(editor, "pageBreak")),
  ];
  for (const { connectionKey, resultMappings } of connectionsOf(draft, shown)) {
    const flow = view?.connections[connectionKey];
    for (const { portKey, declared } of flow?.results ?? []) {
      if (resultMappings.some((mapping) => mapping.portKey === portKey)) continue;
      const make = () => showNew(store, connectionKey, portKey, declared);
      entries.push(result(`Results of ${flow?.label || connectionKey}`, portKey, declared.unit, make));
    }
  }
  const placed = [...shown].map(parsePointer).filter(({ kind }) => kind.startsWith("result"));
  for (const [key, declared] of Object.entries(paperFields ?? {})) {
    if (placed.some(({ last }) => last === key)) continue;
    // A Paper's slot finds its field by its key.
    const pointer = placeOf(kindOfPlace(declared)) + key;
    const make = () => {
      setItem(store, pointer, declared);
      return pointer;
    };
    entries.push(result("Fields of values", key, declared.unit, make));
  }
  for (const pointer of shown) {
    const { kind, last } = parsePointer(pointer);
    if (kind !== "value" && kind !== "resultSlot") continue;
    const label = nameOf(pointer, draft.items[pointer]);
    entries.push({
      group: "Show in the line",
      label,
      hint: last,
      icon: AtSign,
      insert: () => insertInline(editor, pointer),
    });
  }
  return entries;
}
