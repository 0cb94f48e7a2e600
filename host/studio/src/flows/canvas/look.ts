// How a card is named and coloured.
import { Blocks, ChartColumn, Hash, Lock, LogIn, LogOut, SquareFunction, Workflow } from "lucide-react";
import { count } from "../../ui";
import { briefWithUnit } from "../../values";
import { type Card, isUnresolved } from "../model/cards";

function targetKey({ node, subflow }: Card) {
  return node?.target.kind === "component"
    ? node.target.componentKey
    : (node?.target.functionKey ?? subflow?.target.flowKey);
}

export function lookOf(card: Card) {
  const caption = card.offer?.label || targetKey(card);
  if (card.kind === "inputs")
    return { icon: LogIn, hue: 2, noun: "Flow inputs", caption: count(card.results.length, "input") };
  if (card.kind === "results")
    return { icon: LogOut, hue: 2, noun: "Flow results", caption: count(card.inputs.length, "result") };
  if (card.viewer) return { icon: ChartColumn, hue: 5, noun: "Viewer", caption: "Viewer" };
  if (isUnresolved(card)) return { icon: Lock, hue: 0, noun: "Not resolved", caption };
  if (card.subflow) return { icon: Workflow, hue: 3, noun: "Subflow", caption };
  const { constant, results: [port] = [], typeDefinitions } = card.offer ?? {};
  if (constant !== undefined && port) {
    return { icon: Hash, hue: 0, noun: "Constant", caption: briefWithUnit(constant, port, typeDefinitions) };
  }
  if (card.node?.target.kind === "component") return { icon: Blocks, hue: 4, noun: "Component", caption };
  return { icon: SquareFunction, hue: 1, noun: "Function", caption };
}
