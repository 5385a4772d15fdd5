import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { clickhouseAdmin } from './admin';

const PASSWORD = 'pässword#1';

const inspect = (url: string) =>
  clickhouseAdmin({ type: 'clickhouse', url, user: 'tailrace', password: PASSWORD, database: 'shop' }).inspect([]);

async function serve(answer: (sql: string, request: IncomingMessage) => [status: number, body: string]) {
  const server = createServer(async (request, response) => {
    const [status, body] = answer(await text(request), request);
    response.writeHead(status).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const facts = (version: string, databaseEngine = '') =>
  `${JSON.stringify({ version, user: 'tailrace', databaseEngine })}\n`;

test('sends the password in a header only, and keeps the path of a proxy', async () => {
  const requests: IncomingMessage[] = [];
  const url = await serve((sql, request) => {
    requests.push(request);
    return [200, sql.startsWith('check') ? '{"result":1}\n' : facts('25.8.1.1')];
  });
  expect(await inspect(`${url}/analytics?password=other`)).toMatchObject({ version: '25.8.1.1', problems: [] });
  expect(requests[0].headers.authorization).toBe(`Basic ${Buffer.from(`tailrace:${PASSWORD}`).toString('base64')}`);
  expect(requests[0].url).toMatch(/^\/analytics\?/);
  expect(requests[0].url).not.toMatch(/password/);
});

test('gives the statement for a missing grant', async () => {
  const url = await serve((sql) => [
    200,
    sql.startsWith('check') ? `{"result":${+sql.includes('*.*')}}\n` : facts('26.1.1.1'),
  ]);
  const [problem] = (await inspect(url)).problems;
  expect(problem.sql).toMatch(/^GRANT SELECT, .*, CREATE DATABASE ON `shop`\.\* TO `tailrace`;$/);
});

test.each([
  [facts('24.8.1.1'), 'destination_too_old'],
  [facts('25.8.1.1', 'Ordinary'), 'destination_not_writable'],
])('objects to the server %s', async (answer, code) => {
  expect((await inspect(await serve(() => [200, answer]))).problems).toMatchObject([{ code }]);
});

test('explains a refused password and a refused connection', async () => {
  const refusal = 'Code: 516. DB::Exception: tailrace: Authentication failed. (AUTHENTICATION_FAILED)';
  await expect(inspect(await serve(() => [403, refusal]))).rejects.toMatchObject({
    diagnosis: { code: 'destination_password_refused' },
  });
  await expect(inspect(`http://127.0.0.1:${await freePort()}`)).rejects.toMatchObject({
    diagnosis: {
      summary: expect.stringContaining('refused the connection'),
      hint: expect.stringContaining('listen_host'),
    },
  });
});

test.each([200, 502])('does not repeat what another kind of server answers with status %d', async (status) => {
  const error = await inspect(await serve(() => [status, `<html>${PASSWORD}</html>\n`])).catch((thrown) => thrown);
  expect(error.diagnosis.hint).toContain('8123');
  expect(JSON.stringify(error)).not.toContain(PASSWORD);
});
