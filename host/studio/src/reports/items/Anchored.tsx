// A part of the text that is edited in a popover, after which the caret is just behind it.

import { Selection } from "@tiptap/pm/state";
import type { ReactNodeViewProps } from "@tiptap/react";
import { Popover } from "radix-ui";
import { type ReactNode, useState } from "react";

interface AnchoredProps {
  view: ReactNodeViewProps;
  label: string;
  className: string;
  startsOpen?: boolean;
  /** What the text shows. */
  shown: ReactNode;
  onClose?(): void;
  children: ReactNode;
}

export function Anchored({ view, label, className, startsOpen, shown, onClose, children }: AnchoredProps) {
  const { editor, getPos, node } = view;
  const [isOpen, setOpen] = useState(Boolean(startsOpen));
  const change = (open: boolean) => {
    setOpen(open && editor.isEditable);
    if (!open) onClose?.();
  };
  const finish = (event: { preventDefault(): void }) => {
    event.preventDefault();
    const { tr, doc } = editor.state;
    editor.view.dispatch(tr.setSelection(Selection.near(doc.resolve((getPos() ?? 0) + node.nodeSize))));
    editor.view.focus();
    change(false);
  };
  return (
    <Popover.Root open={isOpen} onOpenChange={change}>
      <Popover.Trigger className={className}>{shown}</Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popover rp-details stack"
          aria-label={label}
          sideOffset={6}
          collisionPadding={8}
          onEscapeKeyDown={finish}
          onKeyDown={(event) => event.key === "Enter" && event.target instanceof HTMLInputElement && finish(event)}
          onCloseAutoFocus={(event) => event.preventDefault()}
        >
          {children}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
