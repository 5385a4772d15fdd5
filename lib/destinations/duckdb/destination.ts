import type { Assignment } from '@/lib/engine/contract/assignment';
import type { Destination } from '@/lib/engine/contract/destination';
import { formatLsn, parseLsn } from '@/lib/model/lsn';
import { placedName } from '@/lib/model/rules/delivered-shape';
import { DuckdbCascade } from './cascade';
import type { DuckdbSettings } from './definition';
import { duckdbPath, stagingPath } from './paths';
import { FileSnapshot } from './snapshot';
import { Intake } from './staging/intake';
import { Journal } from './staging/journal';
import { feedsTable } from './staging/state';
import { StagingWriter } from './writer';

/** The checkpoint and the records live with the staged changes, so ingestion never needs the database file. */
export async function openDuckdbDestination(
  settings: DuckdbSettings,
  assignment: Assignment,
  signal: AbortSignal,
): Promise<Destination> {
  const path = duckdbPath(settings);
  const journal = await Journal.open(stagingPath(settings, assignment.pipelineId), assignment.epoch);
  const { state } = journal;
  const intake = new Intake(journal, settings.maxStagedBytes);
  const cascade = new DuckdbCascade(path, intake, assignment);
  return {
    stored: {
      stream: state.stream && { ...state.stream, checkpoint: parseLsn(state.stream.checkpoint) },
      tables: [...state.records.values()],
    },
    cascade,
    openWriter: () => Promise.resolve(new StagingWriter(intake, signal)),
    reset: ({ stream, tables }) =>
      journal.append({
        isReset: true,
        stream: stream && { ...stream, checkpoint: formatLsn(stream.checkpoint) },
        records: tables,
      }),
    saveStream: (record) =>
      journal.append({ stream: state.stream && { ...record, checkpoint: state.stream.checkpoint } }),
    saveTables: (records, forgottenOids) => journal.append({ records, forgottenOids }),
    findVanishedTables: () =>
      Promise.resolve(
        [...state.records.values()]
          .filter((record) => feedsTable(record) && !state.copyOf(record.shape))
          .map(({ shape }) => ({ ...placedName(shape), isBehind: state.currentByOid.has(shape.oid) })),
      ),
    openSnapshot: (cancelled, oids) =>
      Promise.resolve(new FileSnapshot(path, intake, cascade, AbortSignal.any([signal, cancelled]), oids)),
  };
}
