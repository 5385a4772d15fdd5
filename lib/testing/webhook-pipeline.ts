import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, type TestContext } from 'vitest';
import { generateSigningSecret } from '@/lib/model/api/outbound';
import { newSourceDatabase } from './shared-servers';
import { prepareSource, TestPipeline, type TestPipelineOptions } from './test-pipeline';

/** The engine between a real source and a receiver that drops repeats and keeps a mirror, as the docs describe. */
export class WebhookPipeline extends TestPipeline {
  url: string;
  maxRequestBytes = 1024 ** 2;
  /** Every event that was accepted, repeats included. */
  readonly received = [];
  /** Called with each request's events before they are accepted. A status that it returns refuses them. */
  answer: (events) => unknown = () => undefined;
  private readonly entries = new Map<string, string>();

  /** The state store's own fencing has a test of its own. */
  protected askStore = async (request) => {
    if (request.kind === 'open') return { kind: 'opened', turn: 1, entries: [...this.entries] };
    for (const [name, json] of request.entries) {
      if (json === null) this.entries.delete(name);
      else this.entries.set(name, json);
    }
    return { kind: 'saved' };
  };

  /** A table's events without the repeats, each of which has to be the very same event. */
  eventsOf(table: string) {
    const byId = new Map();
    for (const event of this.received.filter((one) => one.table === table)) {
      if (byId.has(event.id)) expect(event).toEqual(byId.get(event.id));
      else byId.set(event.id, event);
    }
    return [...byId.values()];
  }

  /** With no key, rows that are alike are counted. */
  mirrorOf(table: string, hasKey: boolean): string[] {
    const rows = new Map<string, object[]>();
    const bag = (key) => rows.get(JSON.stringify(key)) ?? rows.set(JSON.stringify(key), []).get(JSON.stringify(key));
    for (const { operation, key, oldKey = key, row, unchanged } of this.eventsOf(table)) {
      if (operation === 'truncate') rows.clear();
      const before = ['update', 'delete'].includes(operation) ? bag(oldKey).pop() : undefined;
      if (operation === 'truncate' || operation === 'delete') continue;
      if (hasKey) bag(key).pop();
      bag(key).push({ ...(unchanged && before), ...row });
    }
    return [...rows.values()].flat().map(canonical).sort();
  }

  protected get destinationSettings() {
    const { url, maxRequestBytes } = this;
    return { type: 'webhook' as const, url, maxRequestBytes, signingSecret: generateSigningSecret() };
  }

  /** For tables whose values `to_json` prints as events do. */
  protected async expectSameRows(except: string[]): Promise<void> {
    for (const { name } of this.tables.filter((table) => !except.includes(table.name))) {
      const [{ hasKey, filter }] = await this.source.query(
        `select exists (select from pg_index where indrelid = $1::text::regclass and indisprimary) as "hasKey",
          (select to_jsonb(p) ->> 'rowfilter' from pg_publication_tables p where tablename = $1::text) as filter`,
        [name],
      );
      const source = await this.source.query(`select to_json(t) as row from ${name} t where ${filter ?? true}`);
      expect(this.mirrorOf(name, hasKey), name).toEqual(source.map(({ row }) => canonical(row)).sort());
    }
  }
}

const canonical = (row: object) => JSON.stringify(Object.entries(row).sort());

/** Cleans up after the test. */
export async function newWebhookPipeline(sql: string, context: TestContext, options: TestPipelineOptions = {}) {
  const source = await newSourceDatabase();
  await prepareSource(source, sql, context);
  const pipeline = new WebhookPipeline(source, undefined, options);
  const server = http.createServer(async (request, response) => {
    // A process that is killed leaves its request cut short.
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const { events } = JSON.parse(body);
    const status = (await pipeline.answer(events)) ?? 200;
    if (status === 200) pipeline.received.push(...events);
    response.writeHead(status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  pipeline.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  context.onTestFinished(async ({ task }) => {
    await pipeline.end(task);
    server.close();
    await source.drop();
  });
  return pipeline;
}
