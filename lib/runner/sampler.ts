import { SAMPLE_EVERY_MS } from '@/lib/model/monitoring/history-ranges';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { SourceProbe } from '@/lib/postgres/monitoring/source-probe';
import { recordSamples, selectRowsApplied, selectSourceMemories } from '@/lib/store/monitoring/history';
import { selectKnownReplicas } from '@/lib/store/monitoring/replicas';
import { unsealConnection } from '@/lib/store/sources/sealed-connection';
import { findSource, type SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { checkPublications } from './check-publications';
import { Loop } from './loop';
import { replicaTrends, sampleReplicas, takeSample, type Observation } from './take-sample';

const READ_TIMEOUT_MS = 10_000;
/** A source that refuses the password should not have its log filled with our attempts. */
const UNREACHABLE_PAUSE_MS = 2 * SAMPLE_EVERY_MS;

/** Records one source's history, whether or not anyone is looking. Each has its own loop, so a dead one slows no other. */
export class Sampler {
  readonly #store: Store;
  readonly #sourceId: string;
  readonly #loop: Loop;
  readonly #publications: Loop;
  #isReachable = false;
  #probe: { secret: string; probe: SourceProbe } | undefined;
  #previous: Observation | undefined;

  constructor(store: Store, sourceId: string, holdsLock: () => boolean) {
    this.#store = store;
    this.#sourceId = sourceId;
    this.#loop = new Loop(`The history of source ${sourceId} cannot be stored.`, async () => {
      const wasReachable = this.#isReachable;
      this.#isReachable = holdsLock() && (await this.#sample());
      if (this.#isReachable && !wasReachable) this.#publications.wake();
      if (holdsLock() && !this.#isReachable) return UNREACHABLE_PAUSE_MS;
      // On the clock's grid, so that slow readings do not add up to an empty bucket.
      return SAMPLE_EVERY_MS - (Date.now() % SAMPLE_EVERY_MS) + 10;
    });
    this.#publications = new Loop(`What was found in the publications of source ${sourceId} cannot be stored.`, () =>
      this.#isReachable ? checkPublications(store, sourceId) : Promise.resolve(UNREACHABLE_PAUSE_MS),
    );
  }

  async stop(): Promise<void> {
    const ended = Promise.all([this.#loop.stop(), this.#publications.stop()]);
    this.#probe?.probe.close();
    await ended;
    this.#probe?.probe.close();
  }

  #probeFor(source: SourceRow): SourceProbe {
    // Any change to the connection is encrypted anew.
    if (this.#probe?.secret !== source.secret) {
      this.#probe?.probe.close();
      this.#probe = {
        secret: source.secret,
        probe: new SourceProbe(unsealConnection(this.#store, source), READ_TIMEOUT_MS),
      };
    }
    return this.#probe.probe;
  }

  /** A source that cannot be read leaves a gap. */
  async #sample(): Promise<boolean> {
    const [{ db }, sourceId] = [this.#store, this.#sourceId];
    const source = await findSource(db, sourceId);
    const reading =
      source &&
      (await this.#probeFor(source)
        .read()
        .catch(() => undefined));
    if (!reading) return false;
    const totals = await selectRowsApplied(db, sourceId);
    const observation = {
      reading,
      rowsApplied: new Map(totals.flatMap(({ id, rows }) => (rows === null ? [] : [[mainSlotName(id), rows]]))),
      ownPipelineIds: totals.map(({ id }) => id),
    };
    const [known = { sourceId, trail: [], trends: {} }] = await selectSourceMemories(db, [sourceId]);
    const { memory, samples } = takeSample(known, observation, this.#previous);
    this.#previous = observation;
    const hasStandbys = reading.senders.some(({ isLogical }) => !isLogical);
    const replicas = hasStandbys
      ? sampleReplicas(await selectKnownReplicas(db, [sourceId]), reading, memory.trail)
      : [];
    Object.assign(memory.trends, replicaTrends(known.trends, reading, replicas));
    await this.#store.transaction((tx) => recordSamples(tx, memory, samples, replicas));
    return true;
  }
}
