// The way back to the screens that a person came through, such as the Flows above a Subflow.
import { useLocation } from "react-router";

export interface Crumb {
  label: string;
  to: string;
  state?: unknown;
}

export function useTrail(): Crumb[] {
  return useLocation().state?.trail ?? [];
}
