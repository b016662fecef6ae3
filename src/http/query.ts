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
