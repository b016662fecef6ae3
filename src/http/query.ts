import { isOneOf, VIEWS, type View } from "../schema/orders.js";
import { type AnswerFormat, formatsOf, type OperationName } from "../service/operations.js";
import { fault, malformed } from "../support/problem.js";
import { chooseFrom, show } from "../support/words.js";

export function readQuery(
  operation: OperationName,
  { view = "full", format = "json" }: Record<string, string>,
): { view: View; format: AnswerFormat } {
  const formats = formatsOf(operation);
  if (isOneOf(VIEWS, view) && isOneOf(formats, format)) return { view, format };
  const misfit = (name: string, value: string, valid: readonly string[]) =>
    valid.includes(value) ? [] : [fault([], `?${name} cannot be ${show(value)} here.`, chooseFrom(value, valid))];
  throw malformed([...misfit("view", view, VIEWS), ...misfit("format", format, formats)]);
}

/** A misspelt filter that was passed over would give a wrong answer that looks right. So would one of two values. */
export function refuseUnknownParameters(url: string, known: readonly string[]): void {
  const start = url.indexOf("?");
  if (start === -1) return;
  const seen = new Set<string>();
  for (const name of new URLSearchParams(url.slice(start)).keys()) {
    if (!known.includes(name)) {
      const hint = known.length > 0 ? chooseFrom(name, known) : "This route takes none.";
      throw malformed([fault([], `There is no query parameter ${show(name)} here.`, hint)]);
    }
    if (seen.has(name)) throw malformed([fault([], `The query has ${name} twice.`, "Send it once.")]);
    seen.add(name);
  }
}
