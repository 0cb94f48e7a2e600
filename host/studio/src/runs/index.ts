// What other areas use to start Runs and to show them.
import "./runs.css";

export * from "./Effects";
export * from "./Log";
export * from "./RunPanel";
export { RunResults } from "./RunValues";
export * from "./StateBadge";
export * from "./Summary";
export * from "./states";
export * from "./TaskDetails";
export * from "./useChoices";
export * from "./useNewest";
export * from "./useRun";
