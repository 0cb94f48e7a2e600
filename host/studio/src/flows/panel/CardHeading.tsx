// The top of the details of a Node, a Subflow or a viewer.
import { PenLine, Trash2 } from "lucide-react";
import { IconButton } from "../../ui";
import { useActions } from "../actions";
import { CardIcon } from "../canvas/CardView";
import { lookOf } from "../canvas/look";
import type { Card } from "../model/cards";
import { useReadOnly } from "../state/editor";

export function CardHeading({ card }: { card: Card }) {
  const actions = useActions();
  const readOnly = useReadOnly();
  const { noun, caption } = lookOf(card);
  return (
    <div className="row flow-heading">
      <CardIcon card={card} />
      <div className="grow">
        <h2>{card.key}</h2>
        <p className="muted small">{noun === caption ? noun : `${noun} · ${caption}`}</p>
      </div>
      {!readOnly && <IconButton icon={PenLine} label="Rename" shortcut="F2" onClick={actions.rename} />}
      {!readOnly && <IconButton icon={Trash2} label="Delete" shortcut="Delete" onClick={actions.remove} />}
    </div>
  );
}
