import type { OperationName } from "../service/operations.js";
import { type Asset, assets, PAGE } from "./assets.js";
import { MCP_ENDPOINT } from "./mcp-endpoint.js";
import { readQuery } from "./query.js";
import { ROUTES } from "./routes.js";
import { type Endpoint, withBody } from "./service.js";
import { STORE_ENDPOINTS } from "./store-endpoints.js";

const ONLY_A_PERSON = "Only a person can waive a finding: send the reviewer's bearer token.";

const routed = ([path, operation]: [string, OperationName]): Endpoint => ({
  method: "POST",
  path,
  respond(context, service, { caller }) {
    const { view, format } = readQuery(operation, context.req.query());
    const settings = { ...service.settings, view };
    const waiverRefusal = caller?.role === "reviewer" ? undefined : ONLY_A_PERSON;
    return withBody(context, service, (body) =>
      service.runner.run({ operation, body, settings, format, waiverRefusal }, () => service.watchClient(context)),
    );
  },
});

const served = ([path, { type, text, isOpen, csp }]: [string, Asset]): Endpoint => ({
  method: "GET",
  path,
  isOpen,
  respond: ({ req }) => ({
    status: 200,
    headers: { "content-type": type, ...(csp && { "content-security-policy": csp }) },
    body: text(req.url),
  }),
});

const METRICS: Endpoint = {
  method: "GET",
  path: "/metrics",
  respond: async (_context, { metrics: { registry } }) => ({
    status: 200,
    headers: { "content-type": registry.contentType },
    body: await registry.metrics(),
  }),
};

export const PAGE_ENDPOINT = served(["/", PAGE]);

export const endpoints = (): Endpoint[] => [
  ...Object.entries(ROUTES).map(routed),
  ...STORE_ENDPOINTS,
  MCP_ENDPOINT,
  METRICS,
  PAGE_ENDPOINT,
  ...Object.entries(assets()).map(served),
];
