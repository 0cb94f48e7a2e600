// Typing values in, and showing them.
import "./values.css";
import "./grid.css";
import "./chart.css";
import "./inputs/inputs.css";

export * from "./ArtifactView";
export * from "./brief";
export * from "./Chart";
export * from "./checks";
export * from "./files";
export * from "./format";
export * from "./Grid";
export * from "./Inline";
export { FileDrop } from "./inputs/FileInput";
export * from "./inputs/InputForm";
export { isWithin } from "./inputs/shared";
export * from "./RowsView";
export * from "./slots";
export * from "./useRows";
export * from "./ValueView";
