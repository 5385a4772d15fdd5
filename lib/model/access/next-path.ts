const HOME = '/database/replication';
const HERE = 'http://here.invalid';

/** Where to go after signing in: the wanted path if it stays on this site, and otherwise the first page. */
export function safeNextPath(wanted: string | null | undefined): string {
  if (!wanted?.startsWith('/') || !URL.canParse(wanted, HERE)) return HOME;
  const { origin, pathname, search } = new URL(wanted, HERE);
  // "/.//elsewhere" resolves to a path that a browser would in turn read as another host.
  return origin === HERE && !pathname.startsWith('//') ? pathname + search : HOME;
}
