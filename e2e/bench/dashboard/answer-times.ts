import { quantile, type Servers } from '../measure';
import { FULL, TENTH, withFleet, type Fleet } from './fleet';

const [WARM_UP, ROUNDS] = [25, 40];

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
  'Ingests page': '/database/ingests',
};

/** The two take turns, so that whatever else the machine does falls on both. */
async function compare(path: string, fleets: Fleet[]): Promise<string> {
  const timesMs = fleets.map(() => []);
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    for (const [side, fleet] of fleets.entries())
      timesMs[side].push(await fleet.timeMs(path.replace('ID', fleet.pipelineId)));
  }
  const [full, tenth] = timesMs.map((times) => quantile(times.slice(WARM_UP), 0.5));
  return `${(full / tenth).toFixed(2)}x (${full.toFixed(1)} ms against ${tenth.toFixed(1)} ms)`;
}

export function answerTimes(servers: Servers): Promise<string> {
  return withFleet(servers, FULL, (full) =>
    withFleet(servers, TENTH, async (tenth) => {
      const lines = ['With 50 pipelines, one of 5,000 tables, and 30 days of history, against a tenth of that:'];
      for (const [title, path] of Object.entries(PATHS))
        lines.push(`  ${title}: ${await compare(path, [full, tenth])}`);
      return lines.join('\n');
    }),
  );
}
