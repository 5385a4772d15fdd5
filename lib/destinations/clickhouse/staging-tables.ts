import { CopyNeeded } from '@/lib/engine/contract/errors';
import { hasStaging, type TableRecord } from '@/lib/engine/contract/records';
import type { NamedClaim } from './claims';
import type { Entry } from './state-table';
import { entriesUnder } from './stored-state';

const STAGING_KEY = 'staging/';

/**
 * A table of versions that a long copy fills. It is a scratch table that outlives its process, because the state names
 * it. It has nothing that users have added to the table in place, as they could not reach it to take that off again.
 */
export interface Staging extends NamedClaim {
  /** Every row in it has a higher number. */
  firstNumber: string;
}

/** What to store, and the tables to drop once that is stored and the commit's plans have been carried out. */
export interface StagingChange {
  entries: Entry[];
  unneeded: string[];
}

/** The pipeline's staging tables, by the OIDs of the source's tables. */
export class StagingTables {
  private readonly byOid = new Map<number, Staging>();

  constructor(entries: Entry[]) {
    for (const { value } of entriesUnder(entries, STAGING_KEY)) {
      const staging = value as Staging;
      this.byOid.set(staging.layout.oid, staging);
    }
  }

  get all(): Staging[] {
    return [...this.byOid.values()];
  }

  of(oid: number): Staging {
    const staging = this.byOid.get(oid);
    if (!staging) throw new CopyNeeded('Its unfinished copy is gone from the destination.');
    return staging;
  }

  /** Takes up the tables that a transaction has `written`, and gives up those of the source's tables in `endedOids`. */
  change(written: Staging[], endedOids: number[]): StagingChange {
    const next = new Map<number, Staging | undefined>(written.map((staging) => [staging.layout.oid, staging]));
    for (const oid of endedOids) if (this.byOid.has(oid)) next.set(oid, undefined);
    const change: StagingChange = { entries: [], unneeded: [] };
    for (const [oid, staging] of next) {
      const former = this.byOid.get(oid);
      if (former && former.name !== staging?.name) change.unneeded.push(former.name);
      change.entries.push({ key: STAGING_KEY + oid.toString(), value: staging });
      if (staging) this.byOid.set(oid, staging);
      else this.byOid.delete(oid);
    }
    return change;
  }
}

export function oidsWithoutStaging(records: TableRecord[]): number[] {
  return records.filter((record) => !hasStaging(record)).map(({ shape }) => shape.oid);
}
