import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export const RECEIVER_SECRET = 'secret-of-the-hook';
export const RECEIVER_REPLY = 'words of the receiver';

/** A webhook on loopback. It answers with `status`, which a test may change, and points every redirect at itself. */
export async function startReceiver() {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    receiver.calls.push(`${request.method} ${request.url}`);
    if (body && receiver.status === 200) receiver.accepted.push(JSON.parse(body));
    response.writeHead(receiver.status, { location: '/elsewhere' }).end(RECEIVER_REPLY);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const receiver = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${RECEIVER_SECRET}`,
    status: 200,
    calls: [] as string[],
    accepted: [],
    close: () => void server.close(),
  };
  return receiver;
}
