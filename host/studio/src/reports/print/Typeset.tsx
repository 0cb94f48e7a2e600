// Draws the text and the formulas that the server has typeset. All of it is data, and none is markup.
import { createElement, type ReactNode } from "react";
import type { Schemas } from "../../api";

type Formula = Schemas["SheetMath"];

const tag = (name: string, ...children: ReactNode[]) => createElement(name, null, ...children);
const fenced = (open: string, inner: Formula, close: string) =>
  tag("mrow", tag("mo", open), drawn(inner), tag("mo", close));
const TAGS = { row: "mrow", fraction: "mfrac", power: "msup", subscript: "msub" };

function drawn(math: Formula): ReactNode {
  switch (math.kind) {
    case "letter":
      return tag("mi", math.of);
    case "text":
      return tag("mn", math.of);
    case "operator":
      return tag("mo", math.of);
    case "root":
      return tag("msqrt", drawn(math.of));
    case "brackets":
      return fenced("(", math.of, ")");
    case "absolute":
      return fenced("|", math.of, "|");
    default:
      return tag(TAGS[math.kind], ...math.of.map(drawn));
  }
}

export function MathMl({ math, large }: { math: Formula; large?: boolean }) {
  return createElement("math", { displaystyle: large ? "true" : undefined }, drawn(math));
}

export function Rich({ text }: { text: Schemas["SheetText"] }) {
  if (typeof text === "string") return text;
  return text.map((span, index) => {
    if (typeof span === "string") return span;
    if ("math" in span) return <MathMl key={index} math={span.math} />;
    return (
      <span key={index} className={span.styles.map((style) => `rp-${style}`).join(" ")}>
        {span.text}
      </span>
    );
  });
}
