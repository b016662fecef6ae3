import { createApp } from "../../src/index.js";

/** Posts to the app without a socket. */
export function client(options = {}) {
  const app = createApp({ token: "", reviewerToken: "", ...options });
  const send = async (path, init) => {
    const response = await app.request(path, init);
    const text = await response.text();
    const type = response.headers.get("content-type") ?? "";
    return {
      status: response.status,
      headers: response.headers,
      type,
      text,
      json: type.includes("json") && text ? JSON.parse(text) : undefined,
    };
  };
  const post = (path, body, headers = {}) =>
    send(path, {
      method: "POST",
      headers,
      body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
  return { send, post };
}
