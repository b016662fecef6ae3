export const schema = (name: string) => ({ $ref: `#/components/schemas/${name}` });
export const answerSchema = (name: string) => schema(["Report", "DryRunReport"].includes(name) ? `Any${name}` : name);
export const text = { schema: { type: "string" } };

export const PROBLEMS = {
  400: "Malformed. `errors` lists every fault, up to 100.",
  401: "The bearer token is missing or wrong.",
  403: "The token may not do this. Only a reviewer waives, decides or sets a state, only an author withdraws, and a viewer changes nothing. `own_proposal`: another reviewer must approve it.",
  404: "There is no such thing for this token, or the service has no store.",
  409: "`expect_bundle_hash` differs from the bundle's hash, or a `request_id` was used for another body.",
  410: "`retired`: the workflow has no revision in force. Ask for one by its number.",
  413: "The request is past a limit, which `detail` names.",
  422: "The patch was not accepted. `report` says why.",
  429: "The author has 100 pending proposals, or has used up its daily quota.",
  500: "`store_damaged`: a revision does not match its receipt, so it is not used.",
  503: "The service is busy or stopping, or its store is away. Try again after `Retry-After` seconds.",
};

export const problems = (...statuses: (keyof typeof PROBLEMS | false)[]) =>
  Object.fromEntries(
    statuses.filter(Boolean).map((status) => [status, { $ref: `#/components/responses/Problem${status}` }]),
  );
