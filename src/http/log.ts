import { type Logger, pino } from "pino";

/** Characters that may wait for a reader of the log who has stalled. */
const MOST_WAITING = 4 * 2 ** 20;

/**
 * JSON lines on standard error. Those that cannot be written are dropped. pino's own destination would try them again
 * for ever, and a full disk would freeze the service.
 */
export function openLog(): Logger {
  const { stderr } = process;
  let lines = "";
  const flush = () => {
    if (lines && stderr.writableLength < MOST_WAITING) stderr.write(lines);
    lines = "";
  };
  const write = (line: string) => {
    // One call to the system for all the requests of a round, which is much of a small request's cost.
    if (!lines) setImmediate(flush);
    lines += line;
  };
  // The command's own listener would make a lost line a failed run.
  stderr.removeAllListeners("error").on("error", () => {});
  const logger = pino({ base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, { write });
  // Node prints its warnings as plain text.
  process.removeAllListeners("warning").on("warning", ({ message }) => logger.warn(message));
  process.once("exit", flush);
  return logger;
}
