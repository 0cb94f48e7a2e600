// What is around a block that is not text: a handle to drag it by, and its details and menu in the margin.

import { NodeSelection } from "@tiptap/pm/state";
import { NodeViewWrapper, type ReactNodeViewProps } from "@tiptap/react";
import { ArrowDown, ArrowUp, Ellipsis, GripVertical, SlidersHorizontal, Trash2 } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { IconButton, Menu, MenuItem, MenuSeparator, Popover } from "../../ui";
import { useDesk } from "../draft/store";
import { moveBlock } from "../editor/commands";

interface FrameProps {
  view: ReactNodeViewProps;
  name: string;
  pointer?: string;
  details?: ReactNode;
  children: ReactNode;
}

export function Frame({ view, name, pointer, details, children }: FrameProps) {
  const readOnly = useDesk((desk) => desk.readOnly);
  // The tools of hundreds of blocks would slow each key, so a block has them only once it has been reached.
  const [isReached, setReached] = useState(false);
  if (view.selected && !isReached && view.editor.state.selection instanceof NodeSelection) setReached(true);
  const reach = () => setReached(true);
  const move = (by: 1 | -1) => () => {
    view.editor.commands.setNodeSelection(view.getPos() ?? 0);
    moveBlock(view.editor, by);
  };
  const leave = ({ key, target, currentTarget }: KeyboardEvent) => {
    // A popover's keys arrive here too, though it lies elsewhere in the page.
    if (key !== "Escape" || !currentTarget.contains(target as Node)) return;
    view.editor.commands.setNodeSelection(view.getPos() ?? 0);
    view.editor.view.focus();
  };
  return (
    <NodeViewWrapper className="rp-block" data-item={pointer} onPointerEnter={reach} onFocus={reach}>
      <fieldset disabled={readOnly} aria-label={name} onKeyDown={leave}>
        {children}
      </fieldset>
      {isReached && !readOnly && (
        <>
          <span className="rp-handle" data-drag-handle>
            <GripVertical />
          </span>
          <div className="rp-tools">
            {details && (
              <Popover
                label={`Details of ${name}`}
                align="end"
                trigger={<IconButton small icon={SlidersHorizontal} label={`Details of ${name}`} />}
              >
                <div className="rp-details stack">{details}</div>
              </Popover>
            )}
            <Menu trigger={<IconButton small icon={Ellipsis} label={`Actions for ${name}`} />}>
              <MenuItem icon={ArrowUp} shortcut="Alt+↑" onSelect={move(-1)}>
                Move up
              </MenuItem>
              <MenuItem icon={ArrowDown} shortcut="Alt+↓" onSelect={move(1)}>
                Move down
              </MenuItem>
              <MenuSeparator />
              <MenuItem icon={Trash2} danger onSelect={view.deleteNode}>
                Remove
              </MenuItem>
            </Menu>
          </div>
        </>
      )}
    </NodeViewWrapper>
  );
}
