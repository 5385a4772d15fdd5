import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const LINK_NAME = /"((?:@[\w.-]+\/)?[\w.-]+)-[0-9a-f]{16}"/g;

/**
 * Turbopack loads a package that it does not bundle by a name such as `pg-587764f78a6c7a9c`, through a symbolic link
 * that `npm pack` would drop. This gives such packages their own names back, so that the build runs wherever it lies.
 */
export function unlinkExternals(buildDir) {
  const links = join(buildDir, 'node_modules');
  const linkNames = new Set(
    readdirSync(links).flatMap((name) =>
      name.startsWith('@') ? readdirSync(join(links, name)).map((inner) => `"${name}/${inner}"`) : `"${name}"`,
    ),
  );
  const server = join(buildDir, 'server');
  for (const file of readdirSync(server, { recursive: true }).filter((path) => path.endsWith('.js'))) {
    const linked = readFileSync(join(server, file), 'utf8');
    const named = linked.replace(LINK_NAME, (quoted, name) => (linkNames.has(quoted) ? `"${name}"` : quoted));
    if (named !== linked) writeFileSync(join(server, file), named);
  }
  rmSync(links, { recursive: true });
}
