// Starts the app.
import "./ui/styles";
import { QueryClientProvider } from "@tanstack/react-query";
import { setNonce } from "get-nonce";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router";
import { queryClient } from "./api/query";
import { router } from "./app/routes";
import { SessionGate } from "./session";
import { cspNonce, Toasts } from "./ui";

// Dialogs and menus lock scrolling with a <style> of their own.
setNonce(cspNonce);

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <SessionGate>
      <RouterProvider router={router} />
    </SessionGate>
    <Toasts />
  </QueryClientProvider>,
);
