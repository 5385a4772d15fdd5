import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { apiUrl, send } from './request';

async function answering(status: number, body: string) {
  const server = createServer((request, response) =>
    status === 0 ? request.socket.destroy() : response.writeHead(status).end(body),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return send('POST', `http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
}

test('a URL escapes its parts and leaves out empty filters', () => {
  const search = { search: 'a&b', table: '', state: null, unhealthy: false, offset: 0 };
  expect(apiUrl('/v1/pipelines/[id]', 'a/b?', search)).toBe('/api/v1/pipelines/a%2Fb%3F?search=a%26b&offset=0');
});

test('gives the answer, or nothing for an empty one', async () => {
  expect(await answering(201, '{"id":"a"}')).toEqual({ id: 'a' });
  expect(await answering(204, '')).toBeUndefined();
});

test('keeps all that a refusal says', async () => {
  const error = { code: 'refused', message: 'No.', hint: 'Fix it.', checks: [{ code: 'wal_level' }] };
  await expect(answering(422, JSON.stringify({ error }))).rejects.toMatchObject({ status: 422, ...error });
});

test.each([
  [502, '<html>Bad gateway</html>', 'unexpected_answer'],
  [200, '<html>Sign in to the proxy</html>', 'unexpected_answer'],
  [500, 'null', 'unexpected_answer'],
  [0, '', 'no_answer'],
])('an answer of %i %j has the same shape', async (status, body, code) => {
  await expect(answering(status, body)).rejects.toMatchObject({ status, code, checks: [] });
});
