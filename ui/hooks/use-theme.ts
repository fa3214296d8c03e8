import { createContext, useContext } from "react";
import { type Theme, terminalTheme } from "../theme.ts";

export const ThemeContext = createContext<Theme>(terminalTheme);

export function useTheme(): Theme {
  return useContext(ThemeContext);
}
