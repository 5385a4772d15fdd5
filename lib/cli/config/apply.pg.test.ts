import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { rootCertificates } from 'node:tls';
import { NextRequest } from 'next/server';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { createChannel } from '@/lib/control/alerts/manage-channels';
import { exportConfig } from '@/lib/control/config/export-config';
import { deletePipeline } from '@/lib/control/pipelines/delete-pipeline';
import { stopPipeline } from '@/lib/control/pipelines/lifecycle';
import { createSource } from '@/lib/control/sources/manage-sources';
import { scheduleVerification } from '@/lib/control/verification/schedule-verification';
import { parseEnvironment } from '@/lib/host/environment';
import { insertToken } from '@/lib/store/access/tokens';
import { selectPipelines } from '@/lib/store/pipelines/pipelines';
import { TESTER } from '@/lib/testing/actors';
import { scratchDir } from '@/lib/testing/scratch';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { newShop, TestInstallation, USERS } from '@/lib/testing/test-installation';
import { apply, plan } from '../commands/config';
import { Lifetime } from '../lifetime';
import { remoteApi } from './remote-api';

const HOOK = 'http://127.0.0.1:9/hook-secret';
const ROUTES = Object.entries(
  import.meta.glob('../../../app/api/v1/{config,sources,pipelines,alert-channels,thresholds}/**/route.ts'),
).map(([file, load]) => ({
  pattern: new RegExp(`^${/(\/api.*)\/route/.exec(file)[1].replace(/\[(\w+)\]/g, '(?<$1>[^/]+)')}$`),
  load,
}));

/** Serves the real routes for an installation, and runs the commands against them. */
async function serve({ store }) {
  vi.stubGlobal(Symbol.for('tailrace.store'), store);
  const hooks = { before: () => undefined };
  const server = createServer(async (incoming, outgoing) => {
    const [{ method, headers, url }, body] = [incoming, await buffer(incoming)];
    await hooks.before(method, url, outgoing);
    const { pattern, load } = ROUTES.find((route) => route.pattern.test(url));
    const request = new NextRequest(`http://${headers.host}${url}`, { method, headers, body });
    const response = await (await load())[method](request, { params: { ...pattern.exec(url).groups } });
    outgoing.writeHead(response.status).end(await response.text());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    vi.unstubAllGlobals();
    vi.unstubAllEnvs();
  });
  const { token } = await insertToken(store.db, { name: 'deploy', role: 'admin' }, TESTER);
  const environment = parseEnvironment({
    TAILRACE_URL: `http://127.0.0.1:${server.address().port}/`,
    TAILRACE_TOKEN: token,
  });
  const file = join(scratchDir(), 'tailrace.yaml');
  async function run(command, config, prune = false) {
    writeFileSync(file, typeof config === 'string' ? config : stringify(config));
    const lines = [];
    const log = vi.spyOn(console, 'log').mockImplementation((line) => lines.push(line));
    await command({ file, prune }, environment, new Lifetime()).catch((error) => lines.push(`FAILED ${error.message}`));
    log.mockRestore();
    process.exitCode = undefined;
    const output = lines.join('\n');
    expect(output).not.toMatch(new RegExp(`${TEST_PASSWORD}|hook-secret|whsec_`));
    return output;
  }
  return { run, hooks, api: remoteApi(environment, new Lifetime().signal) };
}

async function exported({ store }) {
  const text = await exportConfig(store, 'http://127.0.0.1:3000');
  for (const [, name] of text.matchAll(/\$\{(\w+)\}/g)) vi.stubEnv(name, name.endsWith('URL') ? HOOK : TEST_PASSWORD);
  return text;
}

test("one installation's export gives an empty one running pipelines, and takes no tables unasked", async () => {
  const [first, second, shop] = await Promise.all([TestInstallation.open(), TestInstallation.open(), newShop()]);
  await Promise.all([first.startRunner(), second.startRunner()]);
  const connectionString = `${shop.from.url}?options=-c%20work_mem%3D8MB`;
  const { id: sourceId } = await createSource(first.store, {
    name: 'Shop',
    connectionString,
    sampleIntervalSeconds: 900,
  });
  const connection = { ...shop.from.settings, otherHosts: [{ host: 'localhost' }], caCertificate: rootCertificates[0] };
  await createSource(first.store, { name: 'Cluster', connection });
  await createSource(first.store, { name: 'Sample', connectionString }, { isSample: true });
  const [{ id }] = await Promise.all([
    first.addLivePipeline(shop, { name: 'a ${b} #1', sourceId, settings: { maxWalBytes: 'unlimited' } }),
    first.addLivePipeline(shop, { name: 'File', sourceId, destination: { type: 'duckdb', database: 'shop' } }),
  ]);
  await scheduleVerification(first.store, id, { everyHours: 168 });
  await createChannel(first.store, { name: 'Hook', type: 'webhook', url: HOOK, pipelineIds: [id] });
  const mail = { host: '127.0.0.1', port: 9, user: TEST_PASSWORD, password: TEST_PASSWORD, from: 'a@example.com' };
  await createChannel(first.store, { name: 'Mail', type: 'email', ...mail, to: ['b@example.com'], pipelineIds: [] });
  const text = await exported(first);
  expect(text).not.toMatch(new RegExp(`${TEST_PASSWORD}|hook-secret|whsec_|Sample|${first.store.dataDir}`));
  expect(text).toMatch(/otherHosts:.*BEGIN CERTIFICATE.*options: -c work_mem=8MB/s);

  const { run } = await serve(second);
  expect(await run(apply, text)).toMatch(/line \d+: .*another Tailrace installation feeds.*Nothing was changed/s);
  await deletePipeline(first.store, id);
  expect(await run(apply, text)).toMatch(/already has.*replaceExistingTables.*Nothing was changed/s);
  expect(parse(await exported(second))).toMatchObject({ sources: [], pipelines: [], channels: [] });

  const agreed = text.replace('source: Shop', 'source: Shop\n    replaceExistingTables: true');
  const asMove = agreed.replaceAll(/ +purpose: report\n/g, '').replace('source: Shop', '$&\n    purpose: move');
  expect(await run(apply, asMove)).toMatch(/cannot confirm replacing tables for a move.*Nothing was changed/s);
  expect(await run(apply, agreed)).toMatch(/a copy of 2 tables.*rows there will be replaced.*Applied 9 changes/s);
  const pipelines = await selectPipelines(second.store.db);
  await Promise.all(pipelines.map((pipeline) => second.untilLive(pipeline.id)));
  expect(await exported(second)).toBe(text);
  expect(await run(apply, agreed, true)).toBe('No changes.');
  const actors = await second.database.query(`select actor->>'name' as name from tailrace.audit_entries`);
  expect(actors).toEqual(Array(9).fill({ name: 'deploy' }));

  const moved = parse(agreed);
  const elsewhere = await newDestinationDatabase();
  await elsewhere.query('create table orders (id int primary key, total int, note text)');
  moved.pipelines[0].destination.connection.database = elsewhere.name;
  expect(await run(apply, moved)).toMatch(/FAILED.*already has/);
});

test('a plan gives each cost, and apply prunes on request and says how far it got', async () => {
  const [installation, shop, other] = await Promise.all([TestInstallation.open(), newShop(), newDestinationDatabase()]);
  const { store } = installation;
  await installation.startRunner();
  const role = await shop.from.newRole('superuser');
  const { id: sourceId } = await createSource(store, { name: 'Shop', connectionString: role.url });
  const settings = { initialSync: { mode: 'except', tables: [USERS] } };
  const { id } = await installation.addLivePipeline(shop, { name: 'Main', sourceId, settings });
  const { run, hooks, api } = await serve(installation);
  const text = await exported(installation);
  const edited = (edit) => {
    const config = parse(text);
    edit(config.pipelines[0], config);
    return config;
  };
  const planned = (edit, prune) => run(plan, edited(edit), prune);
  const revision = async () => (await selectPipelines(store.db))[0].revision;

  expect(await planned((main) => delete main.settings)).toBe('No changes.');
  expect(await planned((main) => (main.settings.batchWaitMs = 45))).toMatch(/batchWaitMs: 0 -> 45\n.*Needs a restart/);
  expect(await planned((main) => (main.settings.initialSync = { mode: 'all' }))).toMatch(/Needs a copy of .*users/);
  expect(await planned((main) => (main.destination.schemaPrefix = 'x_'))).toMatch(
    /Starts over, with a copy of 1 table/,
  );
  expect(await planned((main) => (main.source = 'Shoop'))).toMatch(/line \d+: .*no source named "Shoop"/);
  expect(await run(plan, 'sources:', true)).toContain('which the pipeline "Main" uses');
  expect(await run(plan, 'thresholds: {}', true)).toBe('No changes.');
  const destination = { type: 'postgres', connectionString: other.url };
  const twins = ['One', 'Two'].map((name) => ({ name, source: 'shop', publication: 'p', destination }));
  expect(await run(plan, { pipelines: twins })).toMatch(
    /pipelines\[1\].destination: The pipeline "One" would also feed/,
  );

  expect(
    await run(
      apply,
      edited((main) => (main.settings.maxWalBytes = 2 ** 30)),
    ),
  ).toContain('keeps running');
  expect(await revision()).toBe(1);

  const password = `n#w "$&" 'x'`;
  vi.stubEnv('SOURCE_SHOP_PASSWORD', password);
  expect(await run(apply, text)).toMatch(/line \d+: sources\[0\]: .*Nothing was changed/s);
  await shop.from.query(`alter role ${role.settings.user} password $p$${password}$p$`);
  const changed = await run(apply, text);
  expect(changed).toMatch(/connection.password: changed \(secret\)\n.*restart of the pipeline "Main"/);
  expect(changed).not.toContain(password);
  expect([await run(apply, text), await revision()]).toEqual(['No changes.', 2]);

  await stopPipeline(store, id);
  expect(await run(plan, text)).toBe('No changes.');
  const tables = Array.from({ length: 20_000 }, (_, n) => ({
    schema: 'public',
    name: `a_table_with_a_long_name_${n}`,
  }));
  const large = { config: { pipelines: [{ ...twins[0], source: 'None', replaceExistingTables: tables }] } };
  expect(await api('POST', 'config/plan', large)).toContain('no source named');

  const next = { pipelines: [twins[0]], thresholds: { lagSeconds: 77 } };
  hooks.before = (_, url, outgoing) => url.endsWith('/thresholds') && outgoing.destroy();
  expect((await run(apply, next, true)).split('\n').slice(-5)).toEqual([
    'Created the pipeline "One".',
    expect.stringMatching(/^FAILED May or may not be done: Change the thresholds\./),
    'Not done: Start the pipeline "One".',
    'Not done: Delete the pipeline "Main".',
    expect.stringMatching(/^1 of 4 done/),
  ]);
  hooks.before = () => undefined;
  expect(await run(apply, next)).toMatch(/kept without --prune: the pipeline "Main".*Started the pipeline "One"/s);
  next.pipelines[0] = { ...twins[0], running: false, settings: { batchWaitMs: 5 } };
  expect(await run(apply, next, true)).toMatch(
    /when the pipeline is started.*Stopped.*Changed.*Deleted the pipeline "Main"/s,
  );
  expect(await selectPipelines(store.db)).toMatchObject([{ name: 'One', wanted: 'stopped', revision: 1 }]);

  const feed = { ...twins[1], running: false, destination: { type: 'webhook', url: HOOK } };
  expect(await run(apply, { pipelines: [{ ...feed, verificationSchedule: { everyHours: 24 } }] })).toMatch(
    /line \d+: pipelines\[0\].verificationSchedule: .*keeps no rows.*Nothing was changed/s,
  );
  expect(await run(apply, { pipelines: [feed] })).toContain('Created the pipeline "Two"');
  const withFeed = await exportConfig(store, 'http://127.0.0.1:3000');
  expect(withFeed).not.toMatch(/hook-secret|signingSecret/);
  vi.stubEnv('PIPELINE_ONE_PASSWORD', TEST_PASSWORD);
  vi.stubEnv('PIPELINE_TWO_URL', HOOK);
  expect(await run(plan, withFeed)).toBe('No changes.');
  vi.stubEnv('PIPELINE_TWO_URL', `${HOOK}-2`);
  expect(await run(plan, withFeed)).toContain('destination.url: changed (secret)');
});
