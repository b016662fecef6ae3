import { stringify } from "yaml";
import { MEDIA_TYPES, ROUTES } from "../src/http/routes.js";
import { VERSION } from "../src/report/report.js";
import { DEFAULT_SETTINGS } from "../src/report/settings.js";
import { VIEWS } from "../src/schema/orders.js";
import { answerTo } from "../src/service/answer.js";
import { OPERATIONS, type OperationName } from "../src/service/operations.js";
import { EXAMPLES } from "./examples.js";
import { definitionsOf, rewrite } from "./schemas.js";

const schema = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const text = { schema: { type: "string" } };

const PROBLEMS = {
  400: "Malformed. `errors` lists every fault, up to 100.",
  401: "The bearer token is missing or wrong.",
  403: "`waive` was sent without the reviewer's token.",
  404: "There is no such schema.",
  409: "`expect_bundle_hash` differs from the bundle's hash.",
  413: "The request is past a limit, which `detail` names.",
  422: "The patch was not accepted. `report` says why.",
  503: "The service is busy or stopping. Try again after `Retry-After` seconds.",
};

const problems = (...statuses: (keyof typeof PROBLEMS | false)[]) =>
  Object.fromEntries(
    statuses.filter(Boolean).map((status) => [status, { $ref: `#/components/responses/Problem${status}` }]),
  );

function exampleAnswer(operation: OperationName, request: unknown): unknown {
  const body = Buffer.from(JSON.stringify(request));
  const { parts } = answerTo({ operation, body, settings: { ...DEFAULT_SETTINGS, view: "brief" }, format: "json" });
  return JSON.parse([...parts].join(""));
}

function post(path: string, operation: OperationName) {
  const { takes, gives, summary, reviewIn } = OPERATIONS[operation];
  const givesReport = reviewIn !== undefined;
  const requests = Object.entries(EXAMPLES[path] ?? {});
  const examples = (shown: (request: unknown) => unknown) =>
    Object.fromEntries(requests.map(([name, request]) => [name, { value: shown(request) }]));
  const { json: _json, ...forPeople } = MEDIA_TYPES;
  const rendered = givesReport ? Object.values(forPeople).map((type) => [type.split(";")[0], text]) : [];
  return {
    operationId: path.split("/").slice(2).reverse().join("_"),
    summary,
    ...(givesReport && {
      parameters: [{ $ref: "#/components/parameters/view" }, { $ref: "#/components/parameters/format" }],
    }),
    requestBody: {
      required: true,
      content: { "application/json": { schema: schema(takes), examples: examples((request) => request) } },
    },
    responses: {
      200: {
        description: gives === "Report" ? "The report, whatever the verdict." : "The answer.",
        content: {
          "application/json": {
            schema: schema(gives),
            examples: examples((request) => exampleAnswer(operation, request)),
          },
          ...Object.fromEntries(rendered),
        },
      },
      ...problems(400, 401, givesReport && 403, takes === "PatchRequest" && 409, 413, gives === "Applied" && 422, 503),
    },
  };
}

const get = (operationId: string, summary: string, type: string, more: object = {}) => ({
  get: {
    operationId,
    summary,
    responses: {
      200: { description: summary, content: { [type]: type.includes("json") ? { schema: {} } : text } },
      ...problems(401, "parameters" in more && 404),
    },
    ...more,
  },
});

const open = { security: [] };

export function openApiText(): string {
  const names = Object.values(OPERATIONS).flatMap(({ takes, gives }) => [takes, gives]);
  const schemas = rewrite(definitionsOf([...names, "Problem"]), (each) =>
    each.$ref ? { ...each, $ref: each.$ref.replace("$defs", "components/schemas") } : each,
  );
  const example = exampleAnswer("validatePatch", {
    bundle: { schema_version: 1 },
    patch: { operations: [{ op: "insert_node", nodeId: "check" }] },
  });
  const document = {
    openapi: "3.1.0",
    info: {
      title: "patchgate",
      version: VERSION,
      description:
        "Applies a patch to a workflow bundle and rejects any widening. The bundle and patch formats are Harn's. A bundle, patch, list of operations or ceiling may also be sent as a string of JSON.",
      license: { name: "MIT", identifier: "MIT" },
    },
    servers: [{ url: "/" }],
    security: [{ token: [] }, {}],
    paths: {
      ...Object.fromEntries(Object.entries(ROUTES).map(([path, operation]) => [path, { post: post(path, operation) }])),
      "/mcp": {
        post: {
          operationId: "mcp",
          summary: "MCP over streamable HTTP",
          requestBody: { required: true, content: { "application/json": { schema: { type: "object" } } } },
          responses: {
            200: {
              description: "A JSON-RPC answer.",
              content: { "application/json": { schema: { type: "object" } }, "text/event-stream": text },
            },
            ...problems(401),
          },
        },
      },
      "/": get("page", "The review page", "text/html", open),
      "/healthz": get("health", "Whether the service is up", "application/json", open),
      "/metrics": get("metrics", "Prometheus metrics", "text/plain"),
      "/openapi.yaml": get("openapi", "This contract", "application/yaml"),
      "/schemas": get("schemas", "The path of each JSON Schema", "application/json"),
      "/schemas/{name}.json": get("schema", "One JSON Schema", "application/schema+json", {
        parameters: [{ name: "name", in: "path", required: true, schema: { type: "string" }, example: "patch" }],
      }),
    },
    components: {
      securitySchemes: {
        token: { type: "http", scheme: "bearer", description: "Needed if the operator set PATCHGATE_TOKEN." },
      },
      parameters: {
        view: { name: "view", in: "query", schema: { enum: VIEWS, type: "string", default: "full" } },
        format: {
          name: "format",
          in: "query",
          schema: { enum: Object.keys(MEDIA_TYPES), type: "string", default: "json" },
        },
      },
      responses: Object.fromEntries(
        Object.entries(PROBLEMS).map(([status, description]) => [
          `Problem${status}`,
          {
            description,
            content: {
              "application/problem+json": { schema: schema("Problem"), ...(status === "400" && { example }) },
            },
          },
        ]),
      ),
      schemas,
    },
  };
  return `# Generated by \`npm run generate\`.\n${stringify(document, { aliasDuplicateObjects: false, lineWidth: 0 })}`;
}
