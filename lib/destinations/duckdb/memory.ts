// DuckDB reads and rewrites 2,048 rows at a time and cannot spill those, so a table of large values needs more than the
// usual memory. The limit starts low, as many pipelines may share the machine, and rises for the rest of the process.
import { totalmem } from 'node:os';
import { DiagnosedError } from '@/lib/model/failure';

const OUT_OF_MEMORY = /Out of Memory Error|(failed to|could not) (pin|allocate) (block|data) of size/;

class MemoryLimit {
  /** Past this, DuckDB spills to the scratch folder. */
  bytes = 1e9;
  private readonly mostBytes = Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2);

  /** Doubles it, and says whether it could still rise. */
  raise(): boolean {
    if (this.bytes >= this.mostBytes) return false;
    this.bytes = Math.min(this.bytes * 2, this.mostBytes);
    return true;
  }
}

export const memoryLimit = new MemoryLimit();

export function isOutOfMemory(message: string): boolean {
  return OUT_OF_MEMORY.test(message);
}

export function outOfMemory(task: string, detail: string): DiagnosedError {
  return new DiagnosedError({
    code: 'destination_out_of_memory',
    summary: `DuckDB has too little memory to ${task}.`,
    detail,
    hint: 'If it keeps failing, give the machine more memory, or leave the columns with the largest values out of the publication.',
  });
}
