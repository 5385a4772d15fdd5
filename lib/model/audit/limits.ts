/** Changes are limited by age alone, so that nobody can push one out of the log by making others. */
export const AUDIT_LIMITS = { years: 2, sessionEntriesPerActor: 10_000, itemsPerList: 1000 };
