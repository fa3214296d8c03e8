import { createContext, useContext, useSyncExternalStore } from "react";
import type { Dashboard } from "../model/dashboard.ts";
import type { DashboardState } from "../model/state.ts";

export type Store = Pick<Dashboard, "state" | "subscribe">;

export const StoreContext = createContext<Store | undefined>(undefined);

/** The store's state. The component is drawn again for each new one. */
export function useDashboard(): DashboardState {
  const store = useContext(StoreContext);
  if (!store) throw new Error("useDashboard needs a StoreContext above it.");
  return useSyncExternalStore(store.subscribe, () => store.state);
}
