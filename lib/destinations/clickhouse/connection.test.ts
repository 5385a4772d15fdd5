import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Connection } from './connection';

/** Answers as ClickHouse does after a statement that took six hours. */
async function connectToSlowServer(lastHeaders: string, body: string) {
  const requests: string[] = [];
  const server = createServer((socket) =>
    socket.once('data', (request) => {
      requests.push(request.toString());
      const progress = 'X-ClickHouse-Progress: {"read_rows":"1"}\r\n'.repeat(2160);
      socket.end(`HTTP/1.1 200 OK\r\n${progress}${lastHeaders}Connection: close\r\n\r\n${body}`);
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const finished = new AbortController();
  onTestFinished(() => {
    finished.abort();
    server.close();
  });
  const url = `http://127.0.0.1:${server.address().port}`;
  const settings = { type: 'clickhouse', url, user: 'u', password: '', database: 'd' } as const;
  return { requests, connection: Connection.open(settings, finished.signal) };
}

test('asks for progress headers and for ALTER to wait, and takes any number of headers', async () => {
  const { connection, requests } = await connectToSlowServer('', '');
  await connection.run('alter table t drop column c', 'long');
  expect(requests[0]).toContain('send_progress_in_http_headers=1');
  expect(requests[0]).toContain('alter_sync=2');
});

test('sees a failure that follows the status 200', async () => {
  const { connection } = await connectToSlowServer(
    'X-ClickHouse-Exception-Code: 241\r\n',
    'Code: 241. DB::Exception: Too much. (MEMORY_LIMIT_EXCEEDED)\n',
  );
  await expect(connection.run('insert into t select 1', 'long')).rejects.toThrow('ran out of memory');
  await expect(connection.rows('select 1', 'long')).rejects.toThrow();
});
