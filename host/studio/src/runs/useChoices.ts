// What a person has chosen on a page, kept in its URL so that a reload or a link shows the same.
import { useSearchParams } from "react-router";

export function useChoices() {
  const [search, setSearch] = useSearchParams();
  const choose = (name: string, value: string) => {
    // `search` is as of the last render, and would undo a choice that was made just before this one.
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setSearch(next, { replace: true });
  };
  return [search, choose] as const;
}
