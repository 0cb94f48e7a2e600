// The name of a value or of a field: as a symbol, if that is how it prints.
import { useDesk } from "../draft/store";
import { MathMl } from "../print/Typeset";

export function useSymbol(name: string) {
  const math = useDesk(({ view }) => (view && Object.hasOwn(view.symbols, name) ? view.symbols[name] : undefined));
  return math && <MathMl math={math} />;
}

export const Name = ({ name }: { name: string }) => useSymbol(name) ?? name;
