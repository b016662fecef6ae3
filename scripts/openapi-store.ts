import { LARGEST_PAGE, LAST_REVISION, LONGEST_WAIT, PAGE_SIZE } from "../src/proposals/limits.js";
import { EVENT_TYPES, PROPOSAL_STATUSES, WORKFLOW_STATES } from "../src/schema/orders.js";
import { type QueryName, ROUTES, type Route, STORE_ROUTE_NAMES } from "../src/server/routes.js";
import { member } from "../src/util/values.js";
import { answerSchema, problems, schema } from "./openapi-parts.js";

const STORE_ROUTES = STORE_ROUTE_NAMES.map((name): [string, Route] => [name, ROUTES[name]]);

export const STORE_SCHEMAS = STORE_ROUTES.flatMap(([, { takes, gives }]) => (takes ? [takes, gives] : gives));

const anyText = { type: "string" };
const between = (minimum: number, maximum: number) => ({ type: "integer", minimum, maximum });

type Parameter = [description: string, schema: object];

const QUERY: Record<Exclude<QueryName, "view" | "format">, Parameter> = {
  limit: [`The most items in a page, by default ${PAGE_SIZE}. Large ones end it early.`, between(1, LARGEST_PAGE)],
  cursor: ["The `next` of the page before.", anyText],
  revision: ["By default the current one.", between(1, LAST_REVISION)],
  tool: ["Only revisions in which a node gained or lost this tool, or a pattern that covers it.", anyText],
  status: ["Only proposals with this status.", { type: "string", enum: PROPOSAL_STATUSES }],
  state: ["By default, all that are not retired.", { type: "string", enum: WORKFLOW_STATES }],
  workflow: ["Only this workflow's.", anyText],
  author: ["Only those of the token with this name.", anyText],
  actor: ["Only what the token with this name did.", anyText],
  type: ["Only events of this type.", { type: "string", enum: EVENT_TYPES }],
  until: ["Only up to this ISO time, or to the end of this day in UTC.", anyText],
  wait: ["Seconds to wait while it is pending.", between(0, LONGEST_WAIT)],
  since: ["Compare with the last approved revision.", { type: "string", enum: ["approved"] }],
};

/** Where a name means something else for events. */
const EVENT_QUERY: Partial<Record<QueryName, Parameter>> = {
  since: ["Only from this ISO time, or from the start of this day in UTC.", anyText],
  format: [
    'With csv, the answer is text/csv, with all that match and no pages. In openapi-fetch, pass parseAs: "text".',
    { type: "string", enum: ["json", "csv"] },
  ],
};

function parameter(route: string, name: QueryName) {
  const own = (route === "listEvents" && EVENT_QUERY[name]) || member(QUERY, name);
  if (!own) return { $ref: `#/components/parameters/${name}` };
  const [description, values] = own;
  return { name, in: "query", description, schema: values };
}

const UNDECIDED = {
  description: "`already_decided` or `stale_review`, with the `proposal` as it now stands.",
  content: { "application/problem+json": { schema: schema("Problem") } },
};

function operation(name: string, { method, path, summary, takes, gives, query, access }: Route) {
  const content = { "application/json": { schema: answerSchema(gives) } };
  const isProposing = name === "propose";
  const isDeciding = method === "POST" && path.startsWith("/v1/proposals/:id/");
  return {
    operationId: name,
    summary,
    security: access === "anyone" ? [] : [{ token: [] }],
    parameters: [
      ...(path.includes(":id") ? [{ name: "id", in: "path", required: true, schema: anyText }] : []),
      ...query.map((each) => parameter(name, each)),
      ...(name === "bundle" ? [{ name: "If-None-Match", in: "header", schema: anyText }] : []),
    ],
    ...(takes && { requestBody: { required: true, content: { "application/json": { schema: schema(takes) } } } }),
    responses: {
      200: {
        description: isProposing
          ? "The proposal that this `request_id`, or the same change, made before."
          : "The answer.",
        content,
      },
      ...(isProposing && { 201: { description: "The proposal, whatever its status.", content } }),
      ...(name === "bundle" && { 304: { description: "The bundle has the `ETag` that was sent." } }),
      ...(isDeciding && { 409: UNDECIDED }),
      ...problems(
        400,
        access !== "anyone" && 401,
        method === "POST" && name !== "dryRun" && 403,
        404,
        isProposing && 409,
        (name === "bundle" || name === "receipt") && 410,
        413,
        isProposing && 429,
        500,
        503,
      ),
    },
  };
}

export function storePaths(): Record<string, object> {
  const paths: Record<string, object> = {};
  for (const [name, route] of STORE_ROUTES) {
    const path = route.path.replace(":id", "{id}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation(name, route) };
  }
  return paths;
}
