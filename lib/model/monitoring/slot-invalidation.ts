export interface Invalidation {
  /** What happened to the slot, as a sentence that calls it "it". */
  cause: string;
  /** What keeps the next slot from going the same way. */
  prevention?: string;
}

/** By `pg_replication_slots.invalidation_reason`. Postgres 16 says only `conflicting` for the second and third. */
const INVALIDATIONS = new Map<string, Invalidation>(
  Object.entries({
    wal_removed: {
      cause: 'Postgres has removed WAL that it still needed.',
      prevention: 'A higher max_slot_wal_keep_size lets the next slot fall further behind.',
    },
    rows_removed: {
      cause: "It is on a standby, and the primary's vacuum removed catalog rows that it still needed.",
      prevention: 'To protect the next slot, give the standby a physical slot and turn on hot_standby_feedback.',
    },
    wal_level_insufficient: {
      cause: "It is on a standby, and the primary's wal_level was set below logical.",
      prevention: "The next slot needs the primary's wal_level to be logical again.",
    },
    conflicting: {
      cause:
        "It conflicted with a standby's recovery: the primary removed catalog rows that it still needed, or lowered its wal_level.",
      prevention:
        "To protect the next slot, keep the primary's wal_level at logical, give the standby a physical slot and turn on hot_standby_feedback.",
    },
    idle_timeout: {
      cause: 'It went unused for longer than idle_replication_slot_timeout.',
      prevention: 'A higher idle_replication_slot_timeout lets the next slot stay unused for longer.',
    },
  }),
);

/** A reason that a later version of Postgres adds is passed on in its own words. */
export function describeInvalidation(reason: string): Invalidation {
  return INVALIDATIONS.get(reason) ?? { cause: `Postgres invalidated it, and gives the reason ${reason}.` };
}

/** All that the source can tell of a slot that someone has dropped. */
export const SLOT_MISSING = 'It no longer exists on the source.';
