// Enough of ClickHouse's HTTP interface, over the embedded engine chdb, to run the ClickHouse tests with no server.
// It has no users and runs one query at a time. Run it from the folder that chdb is installed in.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

const { Session } = createRequire(join(process.cwd(), 'package.json'))('chdb');
const NOT_SETTINGS = /^(query|query_id|database|default_format|wait_end_of_query)$/;

const folder = mkdtempSync(join(tmpdir(), 'chdb-'));
const session = new Session(join(folder, 'data'));
let settingsInForce = new Map();
let queue = Promise.resolve();

async function applySettings(parameters) {
  const wanted = new Map([...parameters].filter(([name]) => !NOT_SETTINGS.test(name)));
  const changes = [
    ...[...settingsInForce.keys()].filter((name) => !wanted.has(name)).map((name) => `${name} = default`),
    ...[...wanted]
      .filter(([name, value]) => settingsInForce.get(name) !== value)
      .map(([name, value]) => `${name} = '${value}'`),
  ];
  if (changes.length > 0) await session.queryAsync(`set ${changes.join(', ')}`);
  settingsInForce = wanted;
}

async function answer(parameters, body) {
  await applySettings(parameters);
  let sql = parameters.get('query');
  if (sql === null) {
    sql = body.toString();
  } else {
    const file = join(folder, 'insert');
    writeFileSync(file, body);
    sql = sql.replace(/format \w+\s*$/i, (format) => `from infile '${file}' ${format}`);
  }
  return (await session.queryAsync(sql, { format: parameters.get('default_format') ?? 'TSV' })).bytes();
}

const server = createServer(async (request, response) => {
  try {
    const body = await buffer(request);
    const answering = queue.then(() => answer(new URL(request.url, 'http://chdb').searchParams, body));
    queue = answering.catch(() => undefined);
    response.end(await answering);
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
});
server.keepAliveTimeout = 60_000;
server.listen(Number(process.env.PORT ?? 8123), '127.0.0.1', () => {
  console.log(`CLICKHOUSE_URL=http://127.0.0.1:${server.address().port}`);
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () => {
    void queue.then(() => {
      session.close();
      rmSync(folder, { recursive: true });
      process.exit();
    });
  });
}
