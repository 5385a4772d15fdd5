// A route or a command declares who acts and what the action is called. The use case that it runs says what changed, in
// the transaction that changes it. The declaration travels with the call, so no use case can name another actor.
import { AsyncLocalStorage } from 'node:async_hooks';
import { TAILRACE, type Actor } from '@/lib/model/access/actor';
import type { AuditAction } from '@/lib/model/audit/api';
import { fieldChanges } from '@/lib/model/audit/field-changes';
import { insertAuditEntry, type AuditRow } from '@/lib/store/audit/entries';
import { recordActivity, type NewActivity } from '@/lib/store/pipelines/activity';
import type { Queries, Store } from '@/lib/store/store';

export interface Declaration {
  action: AuditAction;
  /** Null for a route that needs no token, whose use case finds out who is calling. */
  actor: Actor | null;
  /** What to record if the work succeeds without saying what it changed. */
  fallback?: string;
}

export interface Change {
  /** Only its ID and name are kept. Left out where an installation has only one of the kind. */
  subject?: { id: string | null; name: string };
  /** One sentence in the past tense, in Tailrace's own words. */
  summary: string;
  /** Only the fields that differ are kept. Wrap each secret in `secret()`. */
  before?: object;
  after?: object;
  /** Counts only where the declaration has no actor, as in signing in. */
  actor?: Actor;
}

const running = new AsyncLocalStorage<Declaration & { isAccountedFor: boolean }>();

/** Runs the work of one request or command. */
export async function audited<Result>(
  store: Store,
  declaration: Declaration,
  work: () => Promise<Result>,
): Promise<Result> {
  const call = { ...declaration, isAccountedFor: false };
  return running.run(call, async () => {
    const result = await work();
    if (!call.isAccountedFor && call.fallback !== undefined) await recordChange(store.db, { summary: call.fallback });
    return result;
  });
}

/** Outside any request it is Tailrace that acts, as when it builds the sample. */
export function currentActor(): Actor {
  return running.getStore()?.actor ?? TAILRACE;
}

/** Says that the request found things as it wanted them, and so has no entry. */
export function nothingChanged(): void {
  const call = running.getStore();
  if (call) call.isAccountedFor = true;
}

/** Undefined outside a request or command. What Tailrace does there follows from a change that has its own entry. */
function entryFor(change: Change): Omit<AuditRow, 'id' | 'at' | 'isConfirmed'> | undefined {
  const call = running.getStore();
  if (!call) return undefined;
  const actor = call.actor ?? change.actor;
  if (!actor) throw new Error(`The audit entry for ${call.action} names no actor.`);
  call.isAccountedFor = true;
  return {
    actor: { kind: actor.kind, id: actor.id, name: actor.name },
    action: call.action,
    subject: change.subject ? { id: change.subject.id, name: change.subject.name } : null,
    message: change.summary,
    changes: fieldChanges(change.before, change.after),
  };
}

/** Writes the request's one entry. Pass the transaction that makes the change, so that both are kept or neither is. */
export async function recordChange(tx: Queries, change: Change): Promise<void> {
  const entry = entryFor(change);
  if (entry) await insertAuditEntry(tx, { ...entry, isConfirmed: true });
}

/** For `changeAtSource`. Returns the ID of the entry, which is unconfirmed until it is settled. */
export async function recordAhead(db: Queries, change: Change): Promise<number | undefined> {
  const entry = entryFor(change);
  return entry && insertAuditEntry(db, { ...entry, isConfirmed: false });
}

/** As `recordChange`, for an edit that may have left every field as it was. */
export async function recordEdit(tx: Queries, change: Change): Promise<void> {
  if (fieldChanges(change.before, change.after).length > 0) await recordChange(tx, change);
  else nothingChanged();
}

/** As `recordChange`, and the pipeline's activity gets the same sentence. Support reads that, so it holds no values. */
export async function recordPipelineChange(
  tx: Queries,
  pipeline: { id: string; name: string },
  { kind, ...change }: Omit<Change, 'subject' | 'actor'> & Pick<NewActivity, 'kind'>,
): Promise<void> {
  await recordActivity(tx, pipeline.id, { actor: currentActor(), kind, summary: change.summary });
  await recordChange(tx, { ...change, subject: pipeline });
}
