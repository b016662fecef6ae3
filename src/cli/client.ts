// The flags of a command that asks a running service.

import { type Command, InvalidArgumentError, Option } from "commander";
import { baseUrlIn, URL_HINT } from "../client/http.js";
import type { Connection } from "../client/service.js";
import { notEmpty, withLimits, withVariable } from "./options.js";

export interface ClientFlags extends Connection {
  json?: boolean;
}

export function baseUrl(text: string): string {
  const url = baseUrlIn(text);
  if (url) return url;
  throw new InvalidArgumentError(URL_HINT);
}

/** A token has no flag of its own, because other users of a machine can read a command line. */
export function clientCommand(program: Command, name: string, description: string): Command {
  const url = new Option("--url <url>", "the service").default("http://127.0.0.1:8787").argParser(baseUrl);
  const tokenFile = new Option("--token-file <file>", "the file that holds your token").argParser(notEmpty);
  const command = program.command(name).description(description);
  return withLimits(command.addOption(withVariable(url)).addOption(withVariable(tokenFile).makeOptionMandatory()));
}
