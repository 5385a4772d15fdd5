// Runs a command with CLICKHOUSE_URL set to a throwaway ClickHouse: `node lib/testing/clickhouse-server.js COMMAND...`.
//
// chdb, from ClickHouse's makers, is a library that holds clickhouse-local, which can serve ClickHouse's own HTTP
// interface with users and grants. Its x64 build is used everywhere, under QEMU on other processors.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const LIBRARY = '@chdb/lib-linux-x64-gnu';
const RELEASE = '3.4.0';
const EMULATOR = process.arch === 'x64' ? [] : ['qemu-x86_64-static', '-L', '/usr/x86_64-linux-gnu'];
const PASSWORD = 'for-tests';
/** Settings that a user's profile may well have, and that would give wrong results unless Tailrace set its own. */
const AWKWARD_PROFILE = {
  alter_sync: 0,
  async_insert: 1,
  wait_for_async_insert: 0,
  data_type_default_nullable: 1,
  aggregate_functions_null_for_empty: 1,
  empty_result_for_aggregation_by_empty_set: 1,
  prefer_column_name_to_alias: 1,
  input_format_defaults_for_omitted_fields: 0,
  limit: 1,
  max_result_rows: 1,
  result_overflow_mode: 'break',
};
const START_TIMEOUT_MS = 300_000;
/** clickhouse-local serves only for as long as it has a query to run. This one waits for a line that never comes. */
const SERVE = "system start listen http; select count() from file(stdin, 'LineAsString')";

/** Outside the checkout, as a package for another processor would break `npm ci`. */
function install() {
  const dir = join(tmpdir(), `tailrace-clickhouse-${process.getuid()}-${RELEASE}`);
  const [libraryDir, program] = [join(dir, 'node_modules', LIBRARY), join(dir, 'clickhouse-local')];
  if (existsSync(program)) return program;
  const run = (command, ...words) => execFileSync(command, words, { stdio: 'inherit' });
  mkdirSync(dir, { recursive: true });
  const platform = ['--os=linux', '--cpu=x64', '--libc=glibc'];
  run('npm', 'install', '--prefix', dir, '--ignore-scripts', ...platform, `chdb@${RELEASE}`);
  const source = join(import.meta.dirname, 'clickhouse-local.c');
  run('x86_64-linux-gnu-gcc', source, '-o', program, `-L${libraryDir}`, '-lchdb', `-Wl,-rpath,${libraryDir}`);
  return program;
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Those of the set-up guide, on the tests' databases. clickhouse-local takes its users only from a file. */
function documentedGrants() {
  const guide = readFileSync(join(import.meta.dirname, '../../docs/destinations/clickhouse.md'), 'utf8');
  return [...guide.matchAll(/^(GRANT .*) TO tailrace;$/gm)].map(([, grant]) =>
    grant.replace('shop.*', 'tailrace_test_*.*'),
  );
}

function configure(dir, port) {
  const [config, users] = [join(dir, 'config.xml'), join(dir, 'users.xml')];
  const elements = (entries) => entries.map(([name, value]) => `<${name}>${value}</${name}>`).join('');
  writeFileSync(
    config,
    `<clickhouse>
      <listen_host>127.0.0.1</listen_host>
      <http_port>${port}</http_port>
      <path>${dir}/data</path>
      <users_config>${users}</users_config>
      <access_control_improvements>
        <table_engines_require_grant>true</table_engines_require_grant>
        <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
      </access_control_improvements>
      <send_crash_reports><enabled>false</enabled></send_crash_reports>
    </clickhouse>`,
  );
  writeFileSync(
    users,
    `<clickhouse>
      <profiles><default/><awkward>${elements(Object.entries(AWKWARD_PROFILE))}</awkward></profiles>
      <users>
        <default><password/><profile>default</profile></default>
        <tailrace>
          <password>${PASSWORD}</password>
          <profile>awkward</profile>
          <grants>${elements(documentedGrants().map((grant) => ['query', grant]))}</grants>
        </tailrace>
      </users>
    </clickhouse>`,
  );
  return config;
}

async function waitUntilServing(server, url) {
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await fetch(`${url}/ping`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode !== null || Date.now() > deadline) {
      throw new Error('ClickHouse did not start.');
    }
    await sleep(200);
  }
}

const [command, ...words] = process.argv.slice(2);
const [program, ...before] = [...EMULATOR, install()];
const dir = mkdtempSync(join(tmpdir(), 'tailrace-clickhouse-data-'));
const port = await freePort();
const server = spawn(program, [...before, `--config-file=${configure(dir, port)}`, `--query=${SERVE}`], {
  cwd: dir,
  env: { ...process.env, AWS_EC2_METADATA_DISABLED: 'true' },
  stdio: ['pipe', 'inherit', 'inherit'],
});
const stopped = once(server, 'exit');
try {
  const url = `http://127.0.0.1:${port}`;
  await waitUntilServing(server, url);
  const urls = { CLICKHOUSE_URL: url.replace('//', `//tailrace:${PASSWORD}@`), CLICKHOUSE_ADMIN_URL: url };
  const child = spawn(command, words, { env: { ...process.env, ...urls }, stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
  const [code] = await once(child, 'exit');
  process.exitCode = code ?? 1;
} finally {
  server.kill('SIGKILL');
  await stopped;
  rmSync(dir, { recursive: true });
}
