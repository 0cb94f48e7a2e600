// Finds the records that `px.check` makes.
import { rounded } from "./format";
import { isMembers } from "./slots";

export interface Check {
  demand: number;
  capacity: number;
  utilization: number;
  passed: boolean;
  clause?: string | null;
  unit?: string | null;
}

const FIELDS = ["demand", "capacity", "utilization", "passed", "clause", "unit"];

/** By its fields, since a nested value's type is not always known. */
export function isCheck(value: unknown): value is Check {
  return (
    isMembers(value) &&
    typeof value.passed === "boolean" &&
    [value.demand, value.capacity, value.utilization].every((number) => typeof number === "number") &&
    Object.keys(value).every((key) => FIELDS.includes(key))
  );
}

export function verdict({ passed, utilization }: Check): string {
  const ratio = utilization < 1e6 ? utilization.toFixed(3) : rounded(utilization);
  // "Fail 1.000" would look like a mistake.
  return `${passed ? "Pass" : "Fail"} ${ratio === "1.000" && utilization > 1 ? ">1.000" : ratio}`;
}

export function failedChecks(value: unknown): number {
  if (isCheck(value)) return value.passed ? 0 : 1;
  if (typeof value !== "object" || value === null) return 0;
  return Object.values(value).reduce<number>((sum, part) => sum + failedChecks(part), 0);
}
