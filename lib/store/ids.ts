import { createHash, randomBytes } from 'node:crypto';

/** Lower-case letters and digits, as a pipeline's ID goes into the names of its slots. */
export function newId(): string {
  return randomBytes(8).toString('hex');
}

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
