import { spawnSync } from 'node:child_process';
import { SetupError } from '../setup-error';

export interface Owner {
  name: string;
  uid: number;
  gid: number;
}

function lookUp(name: string): Owner | undefined {
  const [uid, gid] = ['-u', '-g'].map((flag) => spawnSync('id', [flag, name], { encoding: 'utf8' }));
  if (uid?.status !== 0 || gid?.status !== 0) return undefined;
  return { name, uid: Number(uid.stdout), gid: Number(gid.stdout) };
}

/** Postgres refuses to run as root, so root runs it as another user. Undefined for everyone else. */
export function postgresOwner(): Owner | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const owner = lookUp('postgres') ?? lookUp('nobody');
  if (!owner) throw new SetupError('Postgres cannot run as root. Add a user named postgres, or run as another user.');
  return owner;
}

export function assertReachable(folder: string, owner: Owner): void {
  if (spawnSync('test', ['-x', folder], { uid: owner.uid, gid: owner.gid, cwd: '/' }).status === 0) return;
  throw new SetupError(
    `Postgres cannot run as root, and the user ${owner.name} cannot reach ${folder}. ` +
      'Set TAILRACE_DATA_DIR to a folder whose parents other users may enter, such as /var/lib/tailrace.',
  );
}
