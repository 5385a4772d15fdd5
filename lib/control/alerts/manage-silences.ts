import { SOURCE_CODES } from '@/lib/model/alerts/codes';
import { describeScope, SILENCE_LIMITS, type CreateSilenceRequest, type Silence } from '@/lib/model/alerts/silences';
import { formatDuration } from '@/lib/model/format';
import { selectAlerts } from '@/lib/store/alerts/alerts';
import { lockAlerts } from '@/lib/store/alerts/settings';
import { insertSilence, removeSilence, selectSilences } from '@/lib/store/alerts/silences';
import type { Store } from '@/lib/store/store';
import { currentActor, recordChange } from '../audit/record-change';
import { conflict, ControlError, found, malformed, notFound } from '../control-error';
import { readNames, type Names } from './compose-alert';
import { holdSilenced } from './hold-deliveries';

export function listSilences(store: Store): Promise<Silence[]> {
  return selectSilences(store.db);
}

function refuseWrongScope({ pipelineId, sourceId, code }: CreateSilenceRequest, names: Names): void {
  const missing = (what: string): ControlError => new ControlError(404, { ...notFound(what).body, field: `${what}Id` });
  const pipeline = names.pipelines.get(pipelineId ?? null);
  if (pipelineId && !pipeline) throw missing('pipeline');
  if (sourceId && !names.sources.has(sourceId)) throw missing('source');
  if (pipeline && code && SOURCE_CODES.includes(code))
    throw malformed(
      'code',
      'code: This alert belongs to a source, and not to one pipeline. Silence it for the source.',
    );
  if (sourceId && pipeline && pipeline.sourceId !== sourceId)
    throw malformed('sourceId', `sourceId: The pipeline "${pipeline.name}" reads another source.`);
}

function periodOf({ startsAt, minutes }: CreateSilenceRequest, nowMs: number): { startsAt: Date; endsAt: Date } {
  const startMs = startsAt ? Date.parse(startsAt) : nowMs;
  const endMs = startMs + minutes * 60_000;
  if (endMs <= nowMs) throw malformed('startsAt', 'startsAt: A silence that started then would be over already.');
  if (startMs > nowMs + SILENCE_LIMITS.daysAhead * 86_400_000)
    throw malformed('startsAt', `startsAt: A silence can start at most ${SILENCE_LIMITS.daysAhead} days from now.`);
  return { startsAt: new Date(Math.max(startMs, nowMs)), endsAt: new Date(endMs) };
}

function subjectOf(silence: Silence): { id: string; name: string } {
  return { id: silence.id, name: describeScope(silence) };
}

function fieldsOf({ pipelineId, sourceId, code, reason, startsAt, endsAt }: Silence): object {
  return { pipelineId, sourceId, code, reason, startsAt, endsAt };
}

export function createSilence(store: Store, request: CreateSilenceRequest): Promise<Silence> {
  const { pipelineId, code, reason } = request;
  // A pipeline can be given another source, and its silence goes with it.
  const sourceId = pipelineId ? null : request.sourceId;
  return store.transaction(async (tx) => {
    const { nowMs } = await lockAlerts(tx);
    const names = await readNames(tx);
    refuseWrongScope(request, names);
    if ((await selectSilences(tx)).length >= SILENCE_LIMITS.count)
      throw conflict('too_many', `There can be ${SILENCE_LIMITS.count} silences at most.`, 'End one first.');
    const id = await insertSilence(tx, {
      pipelineId,
      sourceId,
      code,
      reason,
      by: currentActor(),
      ...periodOf(request, nowMs),
    });
    const silences = await selectSilences(tx);
    const silence = found(
      silences.find((one) => one.id === id),
      'silence',
    );
    // A retry may be due before the next check.
    await holdSilenced(tx, silences, await selectAlerts(tx), names);
    const summary = `${silence.isActive ? 'Silenced alerts' : 'Scheduled a silence'} for ${formatDuration(request.minutes * 60_000)}.`;
    await recordChange(tx, { subject: subjectOf(silence), summary, after: fieldsOf(silence) });
    return silence;
  });
}

/** The next check sends what still fires. */
export function endSilence(store: Store, id: string): Promise<void> {
  return store.transaction(async (tx) => {
    await lockAlerts(tx);
    const silence = found(
      (await selectSilences(tx)).find((one) => one.id === id),
      'silence',
    );
    await removeSilence(tx, id);
    const summary = silence.isActive ? 'Ended the silence early.' : 'Cancelled the silence.';
    await recordChange(tx, { subject: subjectOf(silence), summary, before: fieldsOf(silence) });
  });
}
