import { discardTables } from './catalog';
import type { Connection } from './connection';
import type { Context } from './context';
import { newScratchName } from './names';
import { ownedBy } from './table-sql';

/** Tables that serve one transaction or one snapshot. The next opening drops those that the state does not name. */
export class Scratch {
  /** Its requests end when the scratch is discarded. */
  readonly connection: Connection;
  private readonly discarded = new AbortController();
  private readonly names = new Set<string>();

  constructor(
    private readonly context: Context,
    signal?: AbortSignal,
  ) {
    this.connection = (signal ? context.connection.until(signal) : context.connection).until(this.discarded.signal);
  }

  /** Takes what follows the name in CREATE TABLE, and returns the name. */
  async create(definition: string, earlierComment?: string): Promise<string> {
    const { pipelineId } = this.context;
    const name = newScratchName(pipelineId);
    this.names.add(name);
    await this.connection.run(
      `create table ${this.connection.table(name)} ${definition} ${ownedBy(pipelineId, earlierComment)}`,
    );
    return name;
  }

  /** Leaves alone a table that it did not make, since others see that one and it has to stay until the commit. */
  async drop(name: string): Promise<void> {
    if (!this.names.has(name)) return;
    await discardTables(this.connection, [name]);
    this.names.delete(name);
  }

  /** Leaves the tables made so far to a commit, which needs them even if its outcome is unknown. */
  handOver(): void {
    this.names.clear();
  }

  discard(): void {
    this.discarded.abort();
    void discardTables(this.context.connection, this.names);
  }
}
