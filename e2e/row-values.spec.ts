import { DETAILS_WITHHELD } from '@/lib/model/access/row-values';
import { expect, test } from './support/fixtures';
import { PAGES, ROUTES } from './support/route-roles';
import { open, table } from './support/screen';

/** Each lies in one kind of place, and all begin alike. */
const VALUES = ['private-row', 'private-key', 'private-merge', 'private-reason', 'private-solution', 'private-filter'];

test("no route or page gives a viewer a row's value, and an operator gets them all", async ({
  stranger: page,
  tailrace: { api, origin },
  pipeline: { id, sourceId, path },
  shop: { source, destination },
}) => {
  await source.query(`
    create table notes (tag text primary key);
    insert into notes values ('private-key');
    alter publication shop add table notes where (tag <> 'private-filter');
    create table grids (id int primary key, cells text[]);
    create publication grids for table grids;
    create table links (tag text primary key); create materialized view numbered as select tag::int from links;
    insert into links values ('private-link');
    create publication links for table links;
    create schema etl;
    create table etl.replication_state as select 1 as pipeline_id, 'orders'::regclass::oid as table_id, 'errored' as state,
      '{"reason": "private-reason", "solution": "private-solution"}'::jsonb as metadata, true as is_current`);
  await source.query(`select pg_create_physical_replication_slot('other')`);
  const staged = await api('POST', 'pipelines', {
    name: 'Grids',
    sourceId,
    publication: 'grids',
    destination: { type: 'duckdb', database: 'grids' },
  });
  await api('POST', `pipelines/${staged.id}/start`);
  // The view cannot be filled at the destination, and the error quotes the row.
  const moved = await api('POST', 'pipelines', {
    name: 'Links',
    sourceId,
    publication: 'links',
    purpose: 'move',
    destination: { type: 'postgres', connectionString: (await destination.newDatabase()).url },
  });
  await api('POST', `pipelines/${moved.id}/start`);
  const countOf = async (state: string) =>
    (await api('GET', 'pipelines')).reduce((sum, { tableCounts }) => sum + tableCounts[state], 0);
  await expect.poll(() => countOf('live')).toBe(5);
  await api('POST', `pipelines/${moved.id}/cutover`, { freezeSource: false });
  await expect.poll(async () => (await api('GET', `pipelines/${moved.id}/cutover`)).state).toBe('failed');

  await destination.query('delete from notes; alter table users add constraint short_names check (length(name) < 10)');
  const { id: verificationId } = await api('POST', `pipelines/${id}/verifications`);
  await expect.poll(async () => (await api('GET', `pipelines/${id}/verifications`))[0].state).toBe('done');
  // DuckDB has no list of lists in that column.
  await source.query(
    `insert into users values (500, 'private-row'); insert into grids values (1, '{{private-merge}}')`,
  );
  await expect.poll(() => countOf('error')).toBe(2);
  const listIncidents = async () => (await api('GET', 'incidents')).entries.map((incident) => incident.id);
  await expect.poll(listIncidents).not.toEqual([]);
  const incidentIds = await listIncidents();

  async function signIn(role: string) {
    const { token } = await api('POST', 'tokens', { name: role, role });
    const login = await fetch(`${origin}/login?token=${token}`, { redirect: 'manual' });
    const cookie = login.headers.get('set-cookie')!.split(';')[0];
    const read = async (url: string, method = 'GET') => {
      const body = method === 'POST' ? '{"scope": "all"}' : undefined;
      const response = await fetch(origin + url, { method, body, headers: { cookie } });
      // There is no standby here.
      expect(response.status, url).toBe(url.includes('/replication/replicas/') ? 404 : 200);
      return response.text();
    };
    return { token, read };
  }
  const [viewer, operator] = [await signIn('viewer'), await signIn('operator')];

  const requests = [...ROUTES.viewer, ...PAGES.viewer.map((one) => `GET ${one}`)].flatMap((request) => {
    const [method, template] = request.replace(/ (?!\/)/, ' /api/v1/').split(' ');
    const ids = template.startsWith('/api/v1/sources')
      ? [sourceId]
      : template.includes('/cutover')
        ? [moved.id]
        : /\{verificationId\}/.test(template) || !template.includes('{id}')
          ? [id]
          : [id, staged.id];
    const queriesFor = (one: string) => {
      if (template.endsWith('/columns')) return ['?schema=public&table=notes'];
      if (!/\/(table|tables\/(changes|detail|\w+-columns))$/.test(template)) return [''];
      return (one === id ? ['users', 'notes'] : ['grids']).map((name) => `?schema=public&name=${name}`);
    };
    return (template.includes('/incidents/') ? incidentIds : ids).flatMap((one) => {
      const known = { id: one, sourceId, verificationId, name: 'other' };
      const url = template.replace(/\{(\w+)\}/g, (_whole, name) => known[name] ?? 'absent');
      return queriesFor(one).map((query) => ({ method, url: url + query }));
    });
  });
  const seenByOperator = { routes: '', pages: '' };
  for (const { method, url } of requests) {
    expect.soft((await viewer.read(url, method)).match(/private-\w+/g), url).toBeNull();
    seenByOperator[url.startsWith('/api/') ? 'routes' : 'pages'] += await operator.read(url, method);
  }
  for (const [where, text] of Object.entries(seenByOperator))
    expect(
      VALUES.filter((value) => !text.includes(value)),
      where,
    ).toEqual([]);

  await test.step('what keeps a move from its cutover is named to a viewer, but not quoted', async () => {
    for (const url of [
      `/api/v1/pipelines/${moved.id}/cutover/checklist`,
      `${path.replace(id, moved.id)}?tab=cutover`,
    ]) {
      await expect.poll(() => operator.read(url), { message: url }).toContain('private-link');
      const seen = await viewer.read(url);
      expect(seen, url).toContain('public.numbered');
      expect(seen, url).not.toContain('private-link');
    }
  });

  await test.step('a search of the log tells a viewer nothing of what is hidden', async () => {
    for (const url of ['/api/v1/logs', '/api/v1/logs/download', '/logs/replication']) {
      expect(await operator.read(`${url}?search=private-row`), url).toContain('violates check constraint');
      expect(await viewer.read(`${url}?search=private-row`), url).not.toContain(DETAILS_WITHHELD);
      expect(await viewer.read(`${url}?search=short_names`), url).toContain(DETAILS_WITHHELD);
    }
  });

  await test.step('a viewer still reads what is wrong, and that there is more', async () => {
    const ingests = JSON.parse(await viewer.read('/api/v1/cdc-ingests?unhealthy=true'));
    expect(ingests).toMatchObject([
      { table_name: 'grids', last_cascade_error: expect.stringMatching(/does not fit.*operator role/) },
      { table_name: 'users', last_error: expect.stringMatching(/short_names.*operator role/) },
    ]);
    await open(page, `/login?token=${viewer.token}&next=${path}`);
    await expect(table(page, 'users')).toContainText(/short_names.*need the operator role/);
    await page.getByRole('tab', { name: /Verif/ }).click();
    await expect(table(page, 'notes')).toContainText('need the operator role');
  });
});
