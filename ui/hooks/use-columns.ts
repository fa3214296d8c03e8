import { createContext, useContext } from "react";

export const ColumnsContext = createContext(80);

/** The width of the whole dashboard, with its frame. */
export function useColumns(): number {
  return useContext(ColumnsContext);
}
