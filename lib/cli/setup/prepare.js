// npm runs this when it installs Tailrace from a git URL, where nothing else would build it. It also runs it after each
// install inside a checkout, whose commands build what they need when they need it.
import { sep } from 'node:path';
import { root, run, runSetup } from './checkout.js';

const isInCheckout = `${process.env.INIT_CWD}${sep}`.startsWith(root + sep);
if (!isInCheckout) await runSetup(() => run(process.execPath, ['lib/cli/setup/tasks.js', 'build']));
