// What the areas of the app use to reach the server.
export * from "./client";
export * from "./project";
export * from "./query";
