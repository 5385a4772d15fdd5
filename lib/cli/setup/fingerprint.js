import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

function filesUnder(dir, path) {
  if (!existsSync(join(dir, path))) return [];
  if (!statSync(join(dir, path)).isDirectory()) return [path];
  return readdirSync(join(dir, path)).flatMap((entry) => filesUnder(dir, `${path}/${entry}`));
}

/** A hash of the names and contents of `paths`, since a clone or a change of branch makes file times meaningless. */
export function fingerprint(dir, paths, leftOut) {
  const hash = createHash('sha256');
  for (const file of paths.flatMap((path) => filesUnder(dir, path)).sort()) {
    if (!leftOut.test(file))
      hash
        .update(`${file}\0`)
        .update(readFileSync(join(dir, file)))
        .update('\0');
  }
  return hash.digest('hex');
}
