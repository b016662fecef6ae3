import { move, transferableSymbol, valueSymbol } from "piscina";
import type { Job } from "./answer.js";
import { runHere } from "./runner.js";

/** The answer is encoded here and handed over without a copy, so the main thread never touches a large report. */
export default async function work(job: Job): Promise<unknown> {
  const made = await runHere(job);
  const body = typeof made.body === "string" ? new TextEncoder().encode(made.body) : made.body;
  return move({ [transferableSymbol]: [body.buffer], [valueSymbol]: { ...made, body } });
}
