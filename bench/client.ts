/** Sends a request, and reads the answer without keeping it. */
export async function send(url: string, body?: string, token?: string): Promise<{ status: number; bytes: number }> {
  const headers = token === undefined ? undefined : { authorization: `Bearer ${token}` };
  const response = await fetch(url, { method: body === undefined ? "GET" : "POST", body, headers });
  let bytes = 0;
  await response.body?.pipeTo(
    new WritableStream({
      write(chunk) {
        bytes += chunk.length;
      },
    }),
  );
  return { status: response.status, bytes };
}
