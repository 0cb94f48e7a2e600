// One input of a Node or a Subflow: what feeds it, or the value typed for it.
import { Link2, LogIn, X } from "lucide-react";
import { PortLine } from "../../documents";
import { Diagnostics, IconButton } from "../../ui";
import { useSight } from "../canvas/viewport";
import { SourcePicker } from "../dialogs/SourcePicker";
import { bindingTo, type Card, type CardPort } from "../model/cards";
import { connect, feedFromNewInput } from "../model/commands";
import { type Command, sourceName, sourceOf } from "../model/types";
import { useEditor, useReadOnly } from "../state/editor";
import { useRejection, ValueField } from "./ValueField";

export function StepInput({ card, port }: { card: Card; port: CardPort }) {
  const { draft, open, attempt } = useEditor();
  const { reveal } = useSight();
  const readOnly = useReadOnly() || !card.offer;
  const { key: portKey, declared, binding, literal } = port;
  const place = { id: card.id, portKey };
  const rejected = useRejection(place);
  const name = `${card.key}.${portKey}`;
  const disconnect: Command = { kind: "DisconnectInput", nodeKey: card.key, portKey };
  const setValue = (value: unknown) =>
    attempt(
      [
        value === undefined
          ? disconnect
          : { kind: "ConnectInput", nodeKey: card.key, portKey, binding: { kind: "literal", value } },
      ],
      place,
    );
  const pick = () => {
    const choose = () => attempt(feedFromNewInput(draft.store.getState().view.document, card, port), place);
    const more = [
      {
        key: "new",
        group: "New",
        label: "New Flow input",
        description: "With this port's type and unit",
        icon: LogIn,
        choose,
      },
    ];
    const onChoose = (source: Card, result: CardPort) =>
      attempt([connect(card, portKey, bindingTo(source, result.key))], place);
    open(<SourcePicker title={`Connect ${name} to`} target={card} more={more} onChoose={onChoose} />);
  };
  const actions = !readOnly && (
    <>
      {binding && (
        <IconButton
          small
          icon={X}
          label={`${literal ? "Clear" : "Disconnect"} ${name}`}
          onClick={() => attempt([disconnect])}
        />
      )}
      {declared && <IconButton small icon={Link2} label={`Connect ${name}`} onClick={pick} />}
    </>
  );
  return (
    <div className="stack tight">
      {declared ? (
        <PortLine slot={declared}>{actions}</PortLine>
      ) : (
        <div className="row">
          <strong className="grow truncate">{portKey}</strong>
          {actions}
        </div>
      )}
      {binding && !literal ? (
        <button type="button" className="flow-source row" onClick={() => reveal(sourceOf(binding).id)}>
          {binding.kind === "flowInput" ? <LogIn /> : <Link2 />}
          <code className="truncate">{sourceName(binding)}</code>
        </button>
      ) : (
        declared &&
        declared.type.kind !== "artifact" && (
          <ValueField
            card={card}
            slot={declared}
            label={`Value of ${name}`}
            value={literal?.value}
            onCommit={setValue}
          />
        )
      )}
      {rejected.length > 0 ? (
        <div role="alert">
          <Diagnostics diagnostics={rejected} />
        </div>
      ) : binding ? (
        <Diagnostics diagnostics={port.faults} />
      ) : (
        port.faults.length > 0 && <p className="flow-needed small">Needs a value or a connection</p>
      )}
    </div>
  );
}
