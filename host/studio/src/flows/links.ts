// Moving between the revisions of the open Flow.
import { useLocation, useNavigate } from "react-router";

/** Shows a revision, or the head. `tab` is the part of the panel that the new screen opens with. */
export function useRevisionLink(tab = "history") {
  const navigate = useNavigate();
  const { state } = useLocation();
  return (revision?: string) =>
    navigate({ search: revision ? `?${new URLSearchParams({ revision })}` : "" }, { state: { ...state, tab } });
}
