// A formula, in a line of text or as a numbered equation.
import { NodeViewWrapper, type ReactNodeViewProps } from "@tiptap/react";
import { useState } from "react";
import { Field, Input } from "../../ui";
import { useDesk } from "../draft/store";
import { MathMl } from "../print/Typeset";
import { Anchored } from "./Anchored";
import { Frame } from "./Frame";

export function FormulaView(view: ReactNodeViewProps) {
  const formula: string = view.node.attrs.formula ?? "";
  const math = useDesk((desk) => desk.view?.formulas[formula]);
  const { isBlock } = view.node;
  // The editor draws its change a moment later, which would throw the input's caret to the end.
  const [typed, setTyped] = useState<string>();
  const type = (text: string) => {
    setTyped(text);
    view.updateAttributes({ formula: text });
  };
  const close = () => {
    setTyped(undefined);
    if (!(typed ?? formula).trim()) view.deleteNode();
  };
  const part = (
    <Anchored
      view={view}
      label="Formula"
      className={isBlock ? "rp-equation rp-part" : "rp-part"}
      startsOpen={!formula}
      onClose={close}
      shown={formula && math?.kind ? <MathMl math={math} large={isBlock} /> : <code>{formula || "Formula"}</code>}
    >
      <Field label="Formula" hint="As on a calculator: M_Ed = w * L^2 / 8, sqrt(x), gamma_M0">
        <Input className="mono" value={typed ?? formula} onChange={(event) => type(event.target.value)} />
      </Field>
    </Anchored>
  );
  if (!isBlock) return <NodeViewWrapper as="span">{part}</NodeViewWrapper>;
  return (
    <Frame view={view} name="the equation">
      {part}
    </Frame>
  );
}
