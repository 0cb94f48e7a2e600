// Proposes keys for what a person names freely. The server still checks each.
import { newCommandId } from "../../api";
import { keyFrom } from "../../documents";

/** `M_Ed` gives `m_ed`, and then `m_ed_2`. A name with no Latin letter gives `fallback`. */
export function freeKey(name: string, fallback: string, isTaken: (key: string) => boolean): string {
  const stem = keyFrom(name.slice(0, 48)) || fallback;
  let key = stem;
  for (let n = 2; isTaken(key); n++) key = `${stem}_${n}`;
  return key;
}

/** Random, so that two people who each add a paragraph do not give it the same key. */
export const newBlockKey = (kind: string) => `${kind.toLowerCase()}_${newCommandId().slice(0, 6)}`;

/** `section_class` as "Section class". */
export const inWords = (key: string) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
