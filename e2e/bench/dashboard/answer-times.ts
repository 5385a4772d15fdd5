import { quantile, type Servers } from '../measure';
import { FULL, TENTH, withFleet, type Fleet } from './fleet';

const [WARM_UP, ROUNDS] = [20, 30];

const TABLE = 'schema=public&name=tenant_1_orders';

const PATHS = {
  'List page': '/database/replication',
  '  pipelines': '/api/v1/pipelines',
  '  attention': '/api/v1/attention',
  '  sources': '/api/v1/sources',
  '  replication': '/api/v1/replication',
  'Detail page': '/database/replication/ID',
  '  summary': '/api/v1/pipelines/ID/summary',
  '  first 50 tables': '/api/v1/pipelines/ID/tables?limit=50',
  'Detail page with 30-day charts': '/database/replication/ID?range=30d',
  '  30-day history': '/api/v1/pipelines/ID/history?range=30d',
  '  30-day workload': '/api/v1/pipelines/ID/workload?range=30d',
  'Table page with a 30-day chart': `/database/replication/ID/table?${TABLE}&range=30d`,
  '  detail': `/api/v1/pipelines/ID/tables/detail?${TABLE}&range=30d`,
  'Ingests page': '/database/ingests',
  'Incidents page': '/database/incidents',
  '  incidents': '/api/v1/incidents?state=ended',
};

/** The two take turns, so that whatever else the machine does falls on both. */
async function medianTimesMs(path: string, fleets: Fleet[], rounds: number): Promise<number[]> {
  const timesMs = fleets.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [side, fleet] of fleets.entries())
      timesMs[side].push(await fleet.timeMs(path.replace('ID', fleet.pipelineId)));
  }
  return timesMs.map((times) => quantile(times, 0.5));
}

export function answerTimes(servers: Servers): Promise<string> {
  return withFleet(servers, FULL, (full) =>
    withFleet(servers, TENTH, async (tenth) => {
      const lines = ['With 50 pipelines, one of 5,000 tables, and 30 days of history, against a tenth of that:'];
      // Code that is not yet compiled would add the same time to both, and flatter the ratio.
      for (const path of Object.values(PATHS)) await medianTimesMs(path, [full, tenth], WARM_UP);
      for (const [title, path] of Object.entries(PATHS)) {
        const [more, less] = await medianTimesMs(path, [full, tenth], ROUNDS);
        lines.push(`  ${title}: ${(more / less).toFixed(2)}x (${more.toFixed(1)} ms against ${less.toFixed(1)} ms)`);
      }
      return lines.join('\n');
    }),
  );
}
