import { app } from "./app.js";
import { commands } from "./commands.js";
import { events } from "./events.js";
import { http, serveEcho } from "./http.js";
import { largest } from "./largest.js";
import { n8n } from "./n8n.js";
import { hook } from "./n8n-hook.js";
import { operations } from "./operations.js";
import { ratios, takeTurns } from "./ratios.js";
import { memoryOf, scaling } from "./scaling.js";
import { soak } from "./soak.js";
import { store } from "./store.js";

const PARTS: Record<string, () => unknown> = {
  ratios,
  scaling,
  n8n,
  hook,
  operations,
  commands,
  http,
  store,
  events,
  app,
  largest,
  soak,
};
const words = process.argv.slice(2);

// The first three are how the benchmark runs itself as a child process.
if (words[0] === "echo") serveEcho(Number(words[1]));
else if (words[0] === "take-turns") takeTurns(words[1] ?? "", Number(words[2]));
else if (words[0] === "memory-of") process.stdout.write(String(memoryOf(words[1] ?? "", Number(words[2]))));
else {
  for (const name of words.length > 0 ? words : Object.keys(PARTS).filter((part) => part !== "soak")) {
    const part = PARTS[name];
    if (!part) throw new Error(`The parts are: ${Object.keys(PARTS).join(", ")}.`);
    await part();
  }
}
