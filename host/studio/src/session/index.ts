// Signing in and out.
export * from "./SessionGate";
