// Asks before the tab is closed while something is not saved.
import { useEffect } from "react";

export function useLeaveWarning(isUnsaved: boolean) {
  useEffect(() => {
    const ask = (event: Event) => isUnsaved && event.preventDefault();
    addEventListener("beforeunload", ask);
    return () => removeEventListener("beforeunload", ask);
  }, [isUnsaved]);
}
