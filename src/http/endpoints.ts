import type { OperationName } from "../service/operations.js";
import { type Asset, assets } from "./assets.js";
import { waiverRefusalFor } from "./auth.js";
import { MCP_ENDPOINT } from "./mcp-endpoint.js";
import { PAGE_ENDPOINTS } from "./page.js";
import { readQuery } from "./query.js";
import { ROUTES } from "./routes.js";
import { type Endpoint, withBody } from "./service.js";
import { STORE_ENDPOINTS } from "./store-endpoints.js";

const routed = ([path, operation]: [string, OperationName]): Endpoint => ({
  method: "POST",
  path,
  access: "stateless",
  query: ["view", "format"],
  respond(context, service, { caller, client, settings }) {
    const { view, format } = readQuery(operation, context.req.query());
    const job = { operation, settings: { ...settings, view }, format, waiverRefusal: waiverRefusalFor(caller) };
    return withBody(context, service, client, (body, admitted) => service.runner.run({ ...job, body }, admitted));
  },
});

const served = ([path, { type, text, isOpen }]: [string, Asset]): Endpoint => ({
  method: "GET",
  path,
  access: isOpen ? "anyone" : "published",
  respond: () => ({ status: 200, headers: { "content-type": type }, body: text() }),
});

const METRICS: Endpoint = {
  method: "GET",
  path: "/metrics",
  access: "token",
  respond: async (_context, { metrics: { registry } }) => ({
    status: 200,
    headers: { "content-type": registry.contentType },
    body: await registry.metrics(),
  }),
};

export const endpoints = (): Endpoint[] => [
  ...Object.entries(ROUTES).map(routed),
  ...STORE_ENDPOINTS,
  MCP_ENDPOINT,
  METRICS,
  ...PAGE_ENDPOINTS,
  ...Object.entries(assets()).map(served),
];
