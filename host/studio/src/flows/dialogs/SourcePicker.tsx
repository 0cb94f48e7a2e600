// Chooses what feeds a port: the way to connect without a pointer.
import { type Choice, Picker } from "../../ui";
import { typeName } from "../../values";
import { lookOf } from "../canvas/look";
import { bindingTo, type Card, type CardPort } from "../model/cards";
import { sourceName } from "../model/types";
import { useBoard, useEditor } from "../state/editor";

interface SourcePickerProps {
  title: string;
  /** Its own results are not offered. */
  target: Card;
  more?: Choice[];
  onChoose(source: Card, port: CardPort): void;
}

export function SourcePicker({ title, target, more = [], onChoose }: SourcePickerProps) {
  const { cards } = useBoard((state) => state.graph);
  const choices = [...cards.values()]
    .filter((card) => card.id !== target.id)
    .flatMap((card) =>
      card.results.map((port): Choice => {
        const label = sourceName(bindingTo(card, port.key));
        return {
          key: label,
          label,
          group: card.kind === "inputs" ? "Inputs of the Flow" : "Results of Nodes",
          description: port.declared?.description ?? undefined,
          icon: lookOf(card).icon,
          aside: port.declared && <code className="muted">{typeName(port.declared)}</code>,
          choose: () => onChoose(card, port),
        };
      }),
    );
  return <Picker title={title} choices={[...more, ...choices]} onClose={useEditor().close} />;
}
