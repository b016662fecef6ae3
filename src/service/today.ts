import type { Settings } from "../report/settings.js";

/** The settings for a request that comes now. A service outlives its waivers, so each request reads the clock. */
export const asOfToday = (settings: Settings): Settings =>
  settings.waivers ? { ...settings, today: todayInUtc() } : settings;

export const todayInUtc = (): string => new Date().toISOString().slice(0, 10);
