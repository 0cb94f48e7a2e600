// One item of the draft, with what the server says of it.
import { type Definition, nameOf } from "../draft/items";
import { setItem, useDesk, useDeskStore, useFaults } from "../draft/store";

export interface Item<T extends Definition> {
  pointer: string;
  name: string;
  definition: T;
  faults: ReturnType<typeof useFaults>;
  change(change: Partial<T>): void;
}

/** Nothing, for a block that was pasted from another Report. */
export function useItem(pointer: string): Item<Definition> | undefined {
  const store = useDeskStore();
  const definition = useDesk((desk) => desk.draft.items[pointer]);
  const faults = useFaults(pointer);
  const change = (change: object) => setItem(store, pointer, { ...store.getState().draft.items[pointer], ...change });
  return definition && { pointer, name: nameOf(pointer, definition), definition, faults, change };
}
