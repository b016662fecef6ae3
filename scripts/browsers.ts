import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const onPath = (...names: string[]) =>
  names
    .flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);

/** Setting `CHROMIUM` also makes the browser tests required: they fail, not skip, if it is not there. */
export const CHROMIUM = process.env.CHROMIUM ?? onPath("chromium", "chromium-browser", "google-chrome");

/** The same for the one test that runs in Firefox. */
export const FIREFOX = process.env.FIREFOX ?? onPath("firefox-esr", "firefox");

export const launchChromium = () =>
  chromium.launch({
    executablePath: CHROMIUM,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
