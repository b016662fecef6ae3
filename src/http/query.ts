import { isOneOf, VIEWS, type View } from "../schema/orders.js";
import { fault, malformed } from "../support/problem.js";
import { chooseFrom, show } from "../support/words.js";
import { givesReport, type HttpFormat, MEDIA_TYPES, type Route } from "./routes.js";

const FORMATS = Object.keys(MEDIA_TYPES) as HttpFormat[];

export function readQuery(
  route: Route,
  { view = "full", format = "json" }: Record<string, string>,
): { view: View; format: HttpFormat } {
  const formats = givesReport(route) ? FORMATS : (["json"] as const);
  if (isOneOf(VIEWS, view) && isOneOf(formats, format)) return { view, format };
  const misfit = (name: string, value: string, valid: readonly string[]) =>
    valid.includes(value) ? [] : [fault([], `?${name} cannot be ${show(value)} here.`, chooseFrom(value, valid))];
  throw malformed([...misfit("view", view, VIEWS), ...misfit("format", format, formats)]);
}
