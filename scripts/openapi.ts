import { stringify } from "yaml";
import { DEFAULT_SETTINGS } from "../src/formats/settings.js";
import { VERSION } from "../src/report/report.js";
import { VIEWS } from "../src/schema/orders.js";
import { answerTo, OPERATIONS, type OperationName } from "../src/server/operations.js";
import { MEDIA_TYPES } from "../src/server/reply.js";
import { OPERATION_NAMES, ROUTES } from "../src/server/routes.js";
import { EXAMPLES } from "./examples.js";
import { answerSchema, PROBLEMS, problems, schema, text } from "./openapi-parts.js";
import { componentSchemas } from "./openapi-schemas.js";
import { STORE_SCHEMAS, storePaths } from "./openapi-store.js";

function exampleAnswer(operation: OperationName, request: unknown): unknown {
  const body = Buffer.from(JSON.stringify(request));
  const { parts } = answerTo({ operation, body, settings: { ...DEFAULT_SETTINGS, view: "brief" }, format: "json" });
  return JSON.parse([...parts].join(""));
}

function post(operation: OperationName) {
  const { path, gives, summary } = ROUTES[operation];
  const { takes, reviewIn } = OPERATIONS[operation];
  const givesReport = reviewIn !== undefined;
  const requests = Object.entries(EXAMPLES[path] ?? {});
  const examples = (shown: (request: unknown) => unknown) =>
    Object.fromEntries(requests.map(([name, request]) => [name, { value: shown(request) }]));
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
            schema: answerSchema(gives),
            examples: examples((request) => exampleAnswer(operation, request)),
          },
        },
      },
      ...problems(
        400,
        401,
        givesReport && 403,
        404,
        takes === "PatchRequest" && 409,
        413,
        gives === "Applied" && 422,
        503,
      ),
    },
  };
}

const anyObject = { schema: { type: "object", additionalProperties: true } };
const HEALTH = {
  "application/json": { schema: { type: "object", properties: { status: { const: "ok" } }, required: ["status"] } },
};
const SCHEMA_PATHS = { "application/json": { schema: { type: "array", items: text.schema } } };

// Listing these beside JSON in each answer would make every report `Report | string` in a generated client.
const FORMATS_FOR_PEOPLE =
  'With text, markdown or html, the answer is not JSON but text/plain, text/markdown or text/html. In openapi-fetch, pass parseAs: "text".';

const get = (operationId: string, summary: string, content: object, more: object = {}, refusal?: 503) => ({
  get: {
    operationId,
    summary,
    responses: {
      200: { description: summary, content },
      ...problems(401, "parameters" in more && 404, refusal ?? false),
    },
    ...more,
  },
});

const open = { security: [] };

export function openApiText(): string {
  const names = OPERATION_NAMES.flatMap((name) => [OPERATIONS[name].takes, ROUTES[name].gives]);
  const schemas = componentSchemas([...names, ...STORE_SCHEMAS]);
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
      ...Object.fromEntries(OPERATION_NAMES.map((name) => [ROUTES[name].path, { post: post(name) }])),
      ...storePaths(),
      "/mcp": {
        post: {
          operationId: "mcp",
          summary: "MCP over streamable HTTP",
          requestBody: { required: true, content: { "application/json": anyObject } },
          responses: {
            200: {
              description: "A JSON-RPC answer.",
              content: { "application/json": anyObject, "text/event-stream": text },
            },
            ...problems(401),
          },
        },
      },
      "/": get("page", "The review app", { "text/html": text }, open),
      "/healthz": get("health", "Whether the service is up", HEALTH, open),
      "/readyz": get("ready", "Whether the service and its store are up", HEALTH, open, 503),
      "/metrics": get("metrics", "Prometheus metrics", { "text/plain": text }),
      "/openapi.yaml": get("openapi", "This contract", { "application/yaml": text }),
      "/schemas": get("schemas", "The path of each JSON Schema", SCHEMA_PATHS),
      "/schemas/{name}.json": get(
        "schema",
        "One JSON Schema",
        { "application/schema+json": anyObject },
        {
          parameters: [{ name: "name", in: "path", required: true, schema: { type: "string" }, example: "patch" }],
        },
      ),
    },
    components: {
      securitySchemes: {
        token: {
          type: "http",
          scheme: "bearer",
          description: "Needed by the store's routes, and by the others if the operator set PATCHGATE_TOKEN.",
        },
      },
      parameters: {
        view: { name: "view", in: "query", schema: { enum: VIEWS, type: "string", default: "full" } },
        format: {
          name: "format",
          in: "query",
          description: FORMATS_FOR_PEOPLE,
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
