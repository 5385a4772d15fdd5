import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The headless shell comes first: with no window to draw around each page, it takes a third less processor time. */
export function chromiumOnPath() {
  return ['chromium-headless-shell', 'chromium']
    .flatMap((name) => process.env.PATH.split(delimiter).map((dir) => join(dir, name)))
    .find((path) => existsSync(path));
}
