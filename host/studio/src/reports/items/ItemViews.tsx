// How the editor draws each block and each part of text that shows an item.
import "./inputs.css";
import { NodeViewWrapper, type ReactNodeViewProps } from "@tiptap/react";
import clsx from "clsx";
import { Button, Field } from "../../ui";
import { type Authored, itemKinds, parsePointer, pointerOf } from "../draft/items";
import { useDesk, useDeskStore } from "../draft/store";
import { Rich } from "../print/Typeset";
import { Anchored } from "./Anchored";
import { Frame } from "./Frame";
import { Typeset, TypesetDetails } from "./Result";
import { TableEditor } from "./TableEditor";
import { type Item, useItem } from "./useItem";
import { ValueControl, ValueDetails, ValueFaults, ValueRow } from "./Value";

function Key({ pointer }: { pointer: string }) {
  const store = useDeskStore();
  // A Paper's slot finds its field by its key.
  const canRename = useDesk(({ head, readOnly }) => Boolean(head) && !readOnly);
  const { kind, key } = parsePointer(pointer);
  const rename = () => store.setState({ renaming: { targetKind: itemKinds[kind].keyKind, currentKey: key } });
  return (
    <div className="row">
      <p className="muted small grow">
        Key <code>{key}</code>
      </p>
      {canRename && (
        <Button small variant="ghost" onClick={rename}>
          Rename
        </Button>
      )}
    </div>
  );
}

export function ItemBlock(view: ReactNodeViewProps) {
  const { type, attrs } = view.node;
  const pointer = pointerOf(type.name, attrs);
  const item = useItem(pointer);
  if (!item) {
    return (
      <Frame view={view} name={parsePointer(pointer).key}>
        <p className="rp-faults">This came from another Report, without what it shows. Remove it.</p>
      </Frame>
    );
  }
  const authored = item as Item<Authored>;
  const [content, details] =
    type.name === "value"
      ? [<ValueRow key="content" item={authored} />, <ValueDetails key="details" item={authored} />]
      : type.name === "table"
        ? [<TableEditor key="content" item={authored} />, null]
        : [<Typeset key="content" item={item} blockKey={attrs.key} />, <TypesetDetails key="details" item={item} />];
  return (
    <Frame view={view} name={item.name} pointer={pointer} details={[details, <Key key="key" pointer={pointer} />]}>
      {content}
    </Frame>
  );
}

export function InlineItem(view: ReactNodeViewProps) {
  const pointer = pointerOf(view.node.type.name, view.node.attrs);
  const item = useItem(pointer);
  const { text, isMissing } = useDesk((desk) => ({
    text: desk.view?.inline[pointer],
    isMissing: desk.view?.standings[pointer]?.state === "missing",
  }));
  const isFaulty = !item || item.faults.length > 0;
  const name = item?.name ?? parsePointer(pointer).key;
  const authored = view.node.type.name === "inlineValue" && (item as Item<Authored> | undefined);
  return (
    <NodeViewWrapper as="span" data-item={pointer}>
      <Anchored
        view={view}
        label={name}
        className={clsx("rp-part rp-chip", { faulty: isFaulty, "rp-awaited": isMissing })}
        shown={text && !isFaulty && !isMissing ? <Rich text={text} /> : name}
      >
        {authored ? (
          <>
            <Field label="Value">
              <ValueControl item={authored} className="input" />
            </Field>
            <ValueFaults item={authored} />
            <ValueDetails item={authored} />
          </>
        ) : (
          item && <TypesetDetails item={item} />
        )}
        <Key pointer={pointer} />
      </Anchored>
    </NodeViewWrapper>
  );
}

export function PageBreak(view: ReactNodeViewProps) {
  return (
    <Frame view={view} name="the page break">
      <div className="rp-break">Page break</div>
    </Frame>
  );
}
