import { once } from "node:events";
import { createServer, request } from "node:http";
import { onTestFinished } from "vitest";

const SIGN_IN_PAGE = "<!doctype html><title>Sign in</title><main><h1>Accepted: please sign in</h1></main>";

const answering = (status, headers, body) => (_incoming, outgoing) => outgoing.writeHead(status, headers).end(body);

/** What can stand between a browser and the service. */
export const TROUBLES = {
  hang: () => {},
  drop: (_incoming, outgoing) => outgoing.destroy(),
  badGateway: answering(502, { "content-type": "text/html" }, "<h1>502 Bad Gateway</h1>"),
  jsonError: answering(503, { "content-type": "application/json" }, '{"message":"no healthy upstream"}'),
  signInPage: answering(200, { "content-type": "text/html" }, SIGN_IN_PAGE),
  signInJson: answering(200, { "content-type": "application/json" }, '{"login":"/login"}'),
  redirect: answering(302, { location: "/login" }, ""),
  ownSignIn: answering(401, { "content-type": "text/plain" }, "Who are you?"),
};

/** The service acts on each POST to its API, and its answer is lost on the way back. */
export const losingAnswers = (incoming, outgoing, passOn) =>
  passOn(
    incoming.method === "POST" && incoming.url.includes("/v1/")
      ? () => TROUBLES.badGateway(incoming, outgoing)
      : undefined,
  );

/** A trouble for the requests whose address matches, and no other. */
export const onlyFor = (pattern, trouble) => (incoming, outgoing, passOn) =>
  pattern.test(incoming.url) ? trouble(incoming, outgoing, passOn) : passOn();

/**
 * A reverse proxy on loopback that serves the test's own service under a prefix. While `trouble` is set, it answers in
 * the service's place. It is also given the way to pass a request on.
 */
export async function startProxy(target: () => string, prefix = "/tools/gate") {
  const proxy = { url: "", trouble: undefined, requests: [] };
  const server = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    proxy.requests.push({ url, headers });
    function passOn(relay = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers))) {
      const onward = request(target() + url.slice(prefix.length), { method, headers }, relay);
      incoming.pipe(onward.on("error", () => TROUBLES.badGateway(incoming, outgoing)));
    }
    if (proxy.trouble) proxy.trouble(incoming, outgoing, passOn);
    else passOn();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  proxy.url = `http://127.0.0.1:${server.address().port}${prefix}`;
  return proxy;
}
