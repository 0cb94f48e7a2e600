// What Flows, Functions and Reports share: their lists, their histories, and the review of a plan.
export * from "./HistoryList";
export * from "./ListPage";
export * from "./listing";
export * from "./NameDialog";
export * from "./PlanDiff";
export * from "./PortLine";
export * from "./ReviewDialog";
export * from "./trail";
