/** The relations that DDL holds or awaits, so that any function which opens one would wait. */
export const EXCLUSIVELY_LOCKED = `
  select relation from pg_locks
  where mode = 'AccessExclusiveLock' and relation is not null and pid is distinct from pg_backend_pid()
    and database = (select oid from pg_database where datname = current_database())`;
