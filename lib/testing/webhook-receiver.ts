import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

export const RECEIVER_SECRET = 'secret-of-the-hook';
export const RECEIVER_REPLY = 'words of the receiver';

/**
 * A webhook on loopback. It answers with `status` and `headers`, which a test may change, and points every redirect at
 * itself. Given the folder of `issueCertificates`, it speaks HTTPS.
 */
export async function startReceiver(certificateDir?: string) {
  const read = (name: string) => readFileSync(join(certificateDir, name));
  const server = certificateDir
    ? https.createServer({ key: read('server.key'), cert: read('server.crt') })
    : http.createServer();
  server.on('request', async (request, response) => {
    const body = await text(request);
    receiver.calls.push(`${request.method} ${request.url}`);
    receiver.requests.push({ body, headers: request.headers as Record<string, string> });
    if (body && receiver.status === 200) receiver.accepted.push(JSON.parse(body));
    response.writeHead(receiver.status, { location: '/elsewhere', ...receiver.headers }).end(RECEIVER_REPLY);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const receiver = {
    url: `${certificateDir ? 'https://localhost' : 'http://127.0.0.1'}:${(server.address() as AddressInfo).port}/${RECEIVER_SECRET}`,
    status: 200,
    headers: {},
    calls: [] as string[],
    requests: [] as { body: string; headers: Record<string, string> }[],
    accepted: [],
    close: () => void server.close(),
  };
  return receiver;
}
