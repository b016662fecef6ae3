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
  respond(context, service, { caller }) {
    const { view, format } = readQuery(operation, context.req.query());
    const settings = { ...service.settings, view };
    const waiverRefusal = waiverRefusalFor(caller);
    return withBody(context, service, (body) =>
      service.runner.run({ operation, body, settings, format, waiverRefusal }, () => service.watchClient(context)),
    );
  },
});

const served = ([path, { type, text, isOpen }]: [string, Asset]): Endpoint => ({
  method: "GET",
  path,
  isOpen,
  respond: () => ({ status: 200, headers: { "content-type": type }, body: text() }),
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

export const endpoints = (): Endpoint[] => [
  ...Object.entries(ROUTES).map(routed),
  ...STORE_ENDPOINTS,
  MCP_ENDPOINT,
  METRICS,
  ...PAGE_ENDPOINTS,
  ...Object.entries(assets()).map(served),
];
