import { eq, sql, type SQL } from 'drizzle-orm';
import type { Assignment, DesiredState } from '@/lib/engine/contract/assignment';
import type { Failure } from '@/lib/model/failure';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import { readAssignedRules } from '../rules/rules';
import { cutovers } from '../schema/moves';
import { duckdbHomes, pipelineStatus } from '../schema/observed';
import { verifications } from '../schema/verifications';
import { leftoverClaims, leftoverSlots, pipelines, sources, tableWishes } from '../schema/wanted';
import { unsealConnection, unsealDestination } from '../sources/sealed-connection';
import { findSource } from '../sources/sources';
import type { Queries, Store } from '../store';
import { recordActivity } from './activity';
import { fileNameSql, settleHome } from './file-homes';
import { lockPipeline, nextGeneration, readReplaceableTables } from './pipelines';

/** A pipeline that needs a runner: it should run, has a process on record, or has a clean-up or a cutover to see to. */
export interface PipelineWork {
  id: string;
  desired: DesiredState;
  shouldRun: boolean;
  revision: number;
  epoch: number;
  hasProcess: boolean;
  hasLeftovers: boolean;
  /** One that is running or done, or has left the source read-only. */
  hasCutover: boolean;
  isFinished: boolean;
  /** The only data folder in which it can be done, if there is one. Any runner may drop a deleted pipeline's slots. */
  homeId: string | null;
}

export interface Work {
  pipelines: PipelineWork[];
  sourceIds: string[];
}

/** The `Requests` of the pipeline `p`. `generationOf` reads one from a pipeline's row or a wish's, which have the same columns. */
function requests(generationOf: (row: SQL) => SQL): SQL {
  const [all, one] = [generationOf(sql`p`), generationOf(sql`wish`)];
  return sql`jsonb_build_object('all', ${all}, 'byOid', (
    select coalesce(jsonb_object_agg(oid, ${one}), '{}') from ${tableWishes} wish where pipeline_id = p.id and ${one} > 0))`;
}

/** Of the pipeline `p`. No verification is a missing ID, but no speed limit is a null, which overrides the assignment's. */
const DESIRED_STATE = sql`jsonb_strip_nulls(jsonb_build_object(
  'pausedTableOids', array(select oid from ${tableWishes} where pipeline_id = p.id and paused order by oid),
  'restarts', ${requests((row) => sql`${row}.restart_generation`)},
  'repairs', ${requests((row) => sql`coalesce(nullif(${row}.generation, ${row}.restart_generation), 0)`)},
  'verificationId', (select v.id from ${verifications} v where v.pipeline_id = p.id and v.state = 'running'),
  'cutover', (select jsonb_build_object('id', c.id, 'freezeSource', c.freeze_source) from ${cutovers} c
    where c.pipeline_id = p.id and c.state = 'running'),
  'cascadeRequest', p.cascade_request
)) || jsonb_build_object('maxCopyBytesPerSecond', p.settings -> 'maxCopyBytesPerSecond')`;

export async function readWork(db: Queries): Promise<Work> {
  const { rows } = await db.execute<{ work: Work }>(sql`
    with leftover as (select pipeline_id as id from ${leftoverSlots} union select pipeline_id from ${leftoverClaims}),
    pipeline as (
      select id, coalesce(p.wanted = 'running', false) as "shouldRun", coalesce(p.revision, 0) as revision,
        coalesce(s.epoch, 0) as epoch, coalesce(s.has_process, false) as "hasProcess", leftover.id is not null as "hasLeftovers",
        p.finished_at is not null as "isFinished",
        exists (select from ${cutovers} c where c.pipeline_id = p.id and (c.state <> 'failed' or c.needs_thaw)) as "hasCutover",
        (select min(folder_id) from ${duckdbHomes} home, (
           select p.destination union all select c.destination from ${leftoverClaims} c
           where c.pipeline_id = leftover.id and p.id is null and leftover.id not in (select pipeline_id from ${leftoverSlots})
         ) used where ${fileNameSql(sql`used.destination`)} = home.database) as "homeId",
        ${DESIRED_STATE} as desired
      from (${pipelines} p join ${pipelineStatus} s on s.pipeline_id = p.id) full join leftover using (id)
    )
    select json_build_object(
      'pipelines', array(select pipeline from pipeline where "shouldRun" or "hasProcess" or "hasLeftovers" or "hasCutover"),
      'sourceIds', array(select id from ${sources})
    ) as work`);
  return rows[0]?.work ?? { pipelines: [], sourceIds: [] };
}

/** All that a pipeline's process needs, secrets included. */
export interface Launch {
  assignment: Assignment;
  destination: DestinationSettings;
  revision: number;
}

/**
 * Records a new process under a new epoch, unless the pipeline should no longer run. `crash` keeps the pipeline Failed
 * until that process has shown that it works.
 */
export async function claimPipeline(store: Store, id: string, crash: Failure | null): Promise<Launch | undefined> {
  return store.transaction(async (tx) => {
    const pipeline = await lockPipeline(tx, id);
    const source = pipeline && (await findSource(tx, pipeline.sourceId));
    if (pipeline?.wanted !== 'running' || !source) return undefined;
    if (!(await settleHome(store, tx, id, pipeline.destination))) return undefined;
    const { revision, purpose, publication, settings, slotGeneration, nowMs } = pipeline;
    const epoch = nextGeneration(pipeline.observed.epoch, nowMs);
    const fresh = { hasProcess: true, incidentCount: 0, appliedPosition: null, reportedAt: new Date(nowMs) };
    await tx
      .update(pipelineStatus)
      .set({ ...fresh, epoch, revision, state: crash ? 'failed' : 'starting', failure: crash })
      .where(eq(pipelineStatus.pipelineId, id));
    // A start that someone asked for is on record already, and a retry is part of its incident.
    if (pipeline.observed.revision === revision && !crash) {
      await recordActivity(tx, id, { kind: 'start', summary: 'A runner resumed the pipeline.' });
    }
    const assignment: Assignment = {
      pipelineId: id,
      epoch,
      source: unsealConnection(store, source),
      publication,
      purpose,
      settings,
      ...(await readAssignedRules(store, tx, id)),
      replaceableTables: await readReplaceableTables(tx, id),
      slotGeneration,
    };
    return { assignment, destination: unsealDestination(store, pipeline), revision };
  });
}
