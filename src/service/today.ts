import { dayOf, type Settings } from "../report/settings.js";

/** The settings for a request that comes now. A service outlives its waivers, so each request reads the clock. */
export const asOfToday = (settings: Settings): Settings =>
  settings.waivers ? { ...settings, today: dayOf(new Date()) } : settings;
