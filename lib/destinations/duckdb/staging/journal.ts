import { EventEmitter, once } from 'node:events';
import { link, open, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { DestinationDown } from '@/lib/engine/contract/errors';
import { newId, onDisk, syncFolder, takeOverFolder } from './folder';
import { filesOf, StagedState, type Entry, type StateSnapshot } from './state';

/** Format 2 added staging tables and repairs, whose steps a release that knows only format 1 would skip. */
const FORMAT = 2;
const SNAPSHOT = 'state.json';
const ENTRY = /^(\d+)\.json$/;
const LEAST_ENTRIES_TO_FOLD = 100;
const BLOCK_BYTES = 4096;

function unreadable(summary: string, hint: string): DestinationDown {
  return new DestinationDown({ code: 'destination_staging_unreadable', summary, hint, permanent: true });
}

function damaged(folder: string): DestinationDown {
  return unreadable(
    "The pipeline's staged files are damaged or incomplete.",
    `Stop the pipeline, remove ${folder} and start it again, which copies every table anew.`,
  );
}

async function readVersioned<Content>(folder: string, name: string): Promise<Content> {
  const text = await readFile(join(folder, name), 'utf8');
  let parsed: { format: number; content: Content };
  try {
    parsed = JSON.parse(text) as typeof parsed;
  } catch {
    throw damaged(folder);
  }
  if (parsed.format <= FORMAT) return parsed.content;
  throw unreadable('The staged files were written by a newer release of Tailrace.', 'Upgrade Tailrace.');
}

/** A journal's files are written once and never changed, so each one's time is that of its content. */
async function writtenAt(folder: string, name: string): Promise<string> {
  return (await stat(join(folder, name))).mtime.toISOString();
}

async function readSnapshot(folder: string): Promise<StateSnapshot> {
  const snapshot = await readVersioned<StateSnapshot>(folder, SNAPSHOT);
  // An earlier release kept no time with its steps. They are at least as old as the snapshot.
  const unknown = { stagedAt: await writtenAt(folder, SNAPSHOT) };
  return { ...snapshot, steps: snapshot.steps.map((step) => ({ ...unknown, ...step })) };
}

async function readState(folder: string, names: string[]): Promise<StagedState> {
  const state = new StagedState(names.includes(SNAPSHOT) ? await readSnapshot(folder) : undefined);
  const sequences = names.map((name) => Number(ENTRY.exec(name)?.[1] ?? 0)).filter((one) => one > state.sequence);
  for (const sequence of sequences.sort((a, b) => a - b)) {
    if (sequence !== state.sequence + 1) throw damaged(folder);
    const name = `${sequence}.json`;
    state.apply(await readVersioned<Entry>(folder, name), await writtenAt(folder, name));
  }
  return state;
}

/** Numbered entries, one file each, folded into a snapshot now and then. An entry counts once it has its name. */
export class Journal {
  private readonly inTurn = pLimit(1);
  private readonly events = new EventEmitter().setMaxListeners(0);
  private folded = { sequence: 0, bytes: 0 };
  private failure: Error | undefined;

  private constructor(
    readonly folder: string,
    readonly state: StagedState,
  ) {}

  /** Once this returns, no earlier process can commit anything more. */
  static open(root: string, epoch: number): Promise<Journal> {
    return onDisk(async () => {
      const folder = await takeOverFolder(root, epoch);
      const names = await readdir(folder);
      const journal = new Journal(folder, await readState(folder, names));
      const { state } = journal;
      // Taking the next number also settles a commit that was passing through the kernel as the folder was renamed.
      const unfinished = [...state.copies.values()].filter(({ phase }) => phase === 'loading');
      await journal.append({ dropped: unfinished.map(({ id }) => id) });
      await journal.fold();
      const needed = filesOf(state.steps).add(SNAPSHOT);
      await journal.remove([`${state.sequence}.json`, ...names.filter((name) => !needed.has(name))]);
      return journal;
    });
  }

  /**
   * Durable when it returns. The batch files that it names have to be synced already. `check` sees the state with every
   * earlier entry in it, and refuses this one by throwing.
   */
  append(entry: Entry, check?: () => void): Promise<void> {
    return this.inTurn(async () => {
      if (this.failure) throw this.failure;
      try {
        check?.();
      } catch (error) {
        await onDisk(() => this.remove([...filesOf(entry.steps ?? [])]));
        throw error;
      }
      await onDisk(() => this.write(entry)).catch((error: unknown) => {
        // Whether the entry landed is unknown until the folder is read again.
        throw (this.failure = error as Error);
      });
    });
  }

  async nextEntry(signal: AbortSignal): Promise<void> {
    await once(this.events, 'entry', { signal });
  }

  private async write(entry: Entry): Promise<void> {
    const { folder, state } = this;
    const draft = await this.draft(entry);
    // An entry must never be on disk without the names of its batch files.
    if (entry.steps?.length) await syncFolder(folder);
    // Unlike a rename, this fails if the number is taken.
    await link(join(folder, draft.name), join(folder, `${state.sequence + 1}.json`));
    await syncFolder(folder);
    const spent = state.apply(entry, new Date().toISOString());
    this.events.emit('entry');
    await this.remove([draft.name, ...spent]);

    const entries = state.sequence - this.folded.sequence;
    if (this.folded.bytes === 0 || entries < Math.max(LEAST_ENTRIES_TO_FOLD, this.folded.bytes / BLOCK_BYTES)) return;
    await this.fold();
    await this.remove(Array.from({ length: entries }, (_, index) => `${state.sequence - index}.json`));
  }

  private async fold(): Promise<void> {
    const { name, bytes } = await this.draft(this.state.snapshot());
    await rename(join(this.folder, name), join(this.folder, SNAPSHOT));
    await syncFolder(this.folder);
    this.folded = { sequence: this.state.sequence, bytes };
  }

  private async draft(content: Entry | StateSnapshot): Promise<{ name: string; bytes: number }> {
    const [name, text] = [`${newId()}.draft`, JSON.stringify({ format: FORMAT, content })];
    const handle = await open(join(this.folder, name), 'wx', 0o600);
    try {
      await handle.writeFile(text);
      await handle.sync();
    } finally {
      await handle.close();
    }
    return { name, bytes: text.length };
  }

  private async remove(names: string[]): Promise<void> {
    for (const name of names) await rm(join(this.folder, name), { force: true, recursive: true });
  }
}
